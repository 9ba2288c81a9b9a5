"""The real daemon in a process of its own, with the operator's commands beside it."""

import json
import time

from click.testing import CliRunner

from chanvault.cli import main
from chanvault.demo import Site, YotsubaApi
from chanvault.demo.daemon import Daemon, watch, write_config
from chanvault.demo.server import Server


def test_status_backup_and_repair(tmp_path):
    def cli(*arguments):
        return CliRunner().invoke(main, ["--config", str(config_file), *map(str, arguments)], catch_exceptions=False)

    site = Site("a")
    site.start("a", time.time() - 60, "Hello", pictures=[1])
    with Server(YotsubaApi(site)) as server:
        config_file = write_config(tmp_path, server, watch("a", media="full"))
        with Daemon(config_file) as daemon:
            daemon.wait_for(lambda: '"stored":true' in cli("export").stdout)
            status = json.loads(cli("status", "--json").stdout)
            assert (status["healthy"], status["daemon"]["state"], status["posts"]) == (True, "running", 1)

            assert cli("backup", tmp_path / "backup").exit_code == 0
            assert cli("--archive", tmp_path / "backup", "verify").exit_code == 0

            (post,) = json.loads(cli("export").stdout)["posts"]
            (file,) = (tmp_path / "archive" / "media").rglob(f"{post['files'][0]['sha256']}.*")
            sound = file.read_bytes()
            file.write_bytes(b"rot")
            assert "queued to be fetched again" in cli("verify", "--repair").stdout
            daemon.wait_for(file.exists)
            assert file.read_bytes() == sound
        assert cli("status", "--check").exit_code == 1
