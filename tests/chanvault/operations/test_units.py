import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from chanvault.cli import main

UNITS = sorted((Path(__file__).parents[3] / "systemd").glob("chanvault*.*"))
each_service = pytest.mark.parametrize("service", [u for u in UNITS if u.suffix == ".service"], ids=lambda u: u.name)


def analyze(*arguments):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd-analyze is not installed")
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)


def setting(unit, key):
    return re.search(rf"^{key}=(.*)", unit.read_text(), re.MULTILINE)[1]


def test_systemd_finds_nothing_wrong():
    result = analyze("verify", *UNITS)
    assert result.returncode == 0 and "chanvault" not in result.stderr, result.stderr


@each_service
def test_exposure_is_two_at_most(service):
    result = analyze("security", "--offline=true", "--threshold=20", service)
    assert result.returncode == 0, result.stdout


@each_service
def test_the_command_line_is_valid_and_shares_one_archive_and_user(service):
    _, program, *arguments = shlex.split(setting(service, "ExecStart"))
    context = main.make_context(program, arguments[:5])
    main.get_command(context, arguments[4]).make_context(arguments[4], arguments[5:])
    assert (
        context.params["archive"] == Path("%S", setting(service, "StateDirectory").split()[0]) == Path("%S/chanvault")
    )
    assert (setting(service, "DynamicUser"), setting(service, "User")) == ("yes", "chanvault")
