"""The files for Docker, a user's systemd and the shells agree with the command line."""

import json
import re
import shlex
import tomllib

import pytest
import yaml
from click.testing import CliRunner

from chanvault.cli import main
from tests.docs.manual import ROOT
from tests.docs.test_shell_examples import parse


def test_the_image_and_its_services_run_real_commands_and_not_as_root():
    dockerfile = (ROOT / "Dockerfile").read_text()
    health, default = map(json.loads, re.findall(r"CMD (\[.*\])", dockerfile))
    assert (parse(health[1:]), parse(default)) == ("status", "run")
    assert re.search(r"^USER [1-9]", dockerfile, re.MULTILINE)
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"].values()
    assert [(parse(each["command"]), each["volumes"]) for each in services] == [
        ("run", ["data:/data"]),
        ("serve", ["data:/data"]),
    ]


def test_the_image_is_built_from_every_package():
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    assert {f"!{name}" for name in packages["packages"]} <= set((ROOT / ".dockerignore").read_text().split())


def test_the_user_unit_runs_the_daemon():
    command = re.search(r"^ExecStart=(.*)", (ROOT / "systemd/user/chanvault.service").read_text(), re.MULTILINE)[1]
    assert parse(shlex.split(command)[2:]) == "run"


@pytest.mark.parametrize(("typed", "offered"), [("wat", "watch"), ("watch d", "drop"), ("watch add --media f", "full")])
def test_the_shell_completes_commands_options_and_choices(typed, offered):
    variable = re.search(r"(\w+)=zsh_complete", CliRunner().invoke(main, ["completion", "zsh"]).stdout)[1]
    asked = {variable: "bash_complete", "COMP_WORDS": f"chanvault {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert CliRunner().invoke(main, env=asked, prog_name="chanvault").stdout.split() == [f"plain,{offered}"]
