"""Safe by default: loopback, or CURVE with an allow-list."""

import socket
import stat

import processes
import pytest
from rig import first, running, symbols

from pfdemod import ClientKeys, Publisher, SettingsError, Subscriber
from pfdemod.daemon.keys import ServerKeys, generate

SAMPLES, BITS, LABELS = symbols(100)


def test_keygen_keeps_the_secret_private_and_overwrites_nothing(tmp_path):
    made = processes.run("keygen", tmp_path / "keys" / "daemon")
    public, secret = tmp_path / "keys/daemon.key", tmp_path / "keys/daemon.key_secret"
    assert made.stdout.split() == [str(public), str(secret)]
    assert stat.S_IMODE(secret.stat().st_mode) == 0o600
    assert "secret-key" not in public.read_text()
    before = secret.read_text()
    again = processes.run("keygen", tmp_path / "keys" / "daemon")
    assert (again.returncode, secret.read_text()) == (2, before)


def test_only_listed_clients_send_or_receive_and_a_reload_changes_the_list(tmp_path):
    daemon_key, daemon_secret = generate(tmp_path / "daemon")
    friend_key, friend_secret = generate(tmp_path / "clients/friend")
    stranger_key, stranger_secret = generate(tmp_path / "stranger")
    friend, stranger = (ClientKeys.load(secret, daemon_key) for secret in (friend_secret, stranger_secret))
    flags = "--key", daemon_secret, "--allow", tmp_path / "clients"
    with (
        Publisher(processes.free_endpoint(), keys=stranger) as unlisted,
        Publisher(processes.free_endpoint()) as keyless,
        running(*flags, "--input", unlisted.endpoint, "--input", keyless.endpoint, keys=friend) as rig,
        Subscriber(rig.output, "", keys=stranger) as unlisted_subscriber,
        Subscriber(rig.output, "") as keyless_subscriber,
    ):
        assert len(rig.decide("a", SAMPLES, LABELS)) == len(SAMPLES)
        rig.health(lambda health: health["refused_clients"] >= 2)
        assert stranger.public.decode() in rig.process.log
        assert unlisted_subscriber.receive(0.6) is None
        assert keyless_subscriber.receive(0) is None
        assert not unlisted.wait_for_subscriber(0)
        assert not keyless.wait_for_subscriber(0)

        rig.publisher.close()
        rig.process.wait_for_log(f"{rig.publisher.endpoint}: the connection ended")
        with Publisher(rig.publisher.endpoint, keys=friend, lossless=True) as returned:
            for _ in range(300):
                returned.send("a", SAMPLES)
        rig.stats("a", symbols=301 * len(SAMPLES))

        with_keys = "--key", friend_secret, "--server-key", daemon_key
        with (
            processes.start("gen", "--output", rig.publisher.endpoint, "--stream", "made", *with_keys),
            processes.start("monitor", "--input", rig.output, *with_keys) as monitor,
        ):
            processes.wait_until(lambda: "made" in monitor.output)

        stranger_key.replace(friend_key)
        rig.reload()
        while rig.subscriber.receive(0):
            pass
        assert unlisted.wait_for_subscriber(processes.PATIENCE)
        first(unlisted_subscriber, lambda message: message.kind == "health")
        unlisted.send("b", SAMPLES)
        first(unlisted_subscriber, lambda message: (message.kind, message.stream) == ("decisions", "b"))
        while message := rig.subscriber.receive(0.3):
            assert message.stream != "b"


def test_wrong_key_files_are_named(tmp_path):
    public, secret = generate(tmp_path / "a")
    (tmp_path / "short.key").write_text('public-key = "abc"')
    for arguments, cause in [
        ((public, [public]), "only a public key"),
        ((secret, [tmp_path / "short.key"]), "not a CURVE key file"),
        ((secret, [tmp_path / "missing.key"]), "no such file"),
        ((secret, []), "go together"),
    ]:
        with pytest.raises(SettingsError, match=cause):
            ServerKeys.load(*arguments)


@pytest.mark.parametrize("host", ["*", "0.0.0.0", "[::]"])
def test_binding_beyond_loopback_takes_keys_or_a_word(host):
    with pytest.raises(SettingsError, match="--insecure"):
        Publisher(f"tcp://{host}:{processes.free_port()}")


def test_binding_a_path_takes_nothing_from_others(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ipc")
    (folder / "notes").write_text("precious")
    with pytest.raises(SettingsError, match="not a socket"):
        Publisher(f"ipc://{folder}/notes")
    assert (folder / "notes").read_text() == "precious"
    with Publisher(f"ipc://{folder}/live"), pytest.raises(SettingsError, match="another program"):
        Publisher(f"ipc://{folder}/live")
    with socket.socket(socket.AF_UNIX) as crashed:
        crashed.bind(f"{folder}/stale")
    with Publisher(f"ipc://{folder}/stale") as publisher:
        assert publisher.endpoint.endswith("stale")
