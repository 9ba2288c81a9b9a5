"""The archive's health, for operators and their monitoring systems."""
