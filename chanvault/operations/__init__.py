"""The work behind the commands. Nothing here prints or prompts."""
