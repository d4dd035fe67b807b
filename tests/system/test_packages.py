"""Each way of installing Hookwell does the main job. scripts/test-packages builds them."""
import os
import pwd
import re
import shutil
import socket
import stat
import subprocess
from pathlib import Path

import pytest

from harness import Site, machine, wait_until, webservers
from harness.process import Process
from harness.tls import private_tls
from harness.waiting import PATIENCE

pytestmark = pytest.mark.packaged

PROGRAMS = ("bin/hookwell", "libexec/hookwell/hookwell-receiver",
            "libexec/hookwell/hookwell-console")
BODY = '{"type": "order.paid", "data": {"id": 7}}'
# The handler needs nothing but a shell.
SHOP = """
[source shop]
provider = standard-webhooks
secret = $SECRET

[route orders]
source = shop
exec = read -r body; echo "$body$LD_LIBRARY_PATH" >>{}
"""


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def given(name):
    return Path(os.environ[f"HOOKWELL_{name}"])


def unpack_bundle(folder):
    folder.mkdir(parents=True)
    run("tar", "-xzf", given("BUNDLE"), "-C", folder, "--strip-components=1")
    return folder


def send_genuine_repeated_and_forged(site):
    assert site.send("shop", BODY, id="first").status == 204
    assert site.send("shop", BODY, id="first").status == 204
    assert site.send("shop", BODY, secret="whsec_" + "A" * 32).status == 401


def serve(site, kind, configuration):
    """Starts a web server on `configuration`, and on no copy of our programs."""
    site.server = kind(site)
    site.server.install_receiver = lambda path: None
    site.server.shipped = lambda name: configuration.replace("/run/lighttpd", str(site.folder))
    site.server.start()


def do_main_job(site):
    site.configure(SHOP.format("handled"))
    site.run("migrate")
    snippet = (webservers.PROJECT / "lighttpd/fastcgi.conf").read_text()
    snippet = snippet.replace("/usr/local", str(site.prefix))
    serve(site, webservers.LighttpdFastcgi, snippet.replace(
        '"max-procs"', f'"bin-environment" => ("HOOKWELL_CONFIG" => "{site.config}"), "max-procs"'))
    send_genuine_repeated_and_forged(site)
    site.run("sweep")
    assert site.read("handled") == BODY + "\n"


@pytest.mark.parametrize("prefix", ["PREFIX", "CLONE_PREFIX"], ids=["tarball", "clone"])
def test_built_from_source(bare_site, prefix):
    bare_site.prefix = given(prefix)
    do_main_job(bare_site)


def test_bundle(bare_site):
    bare_site.prefix = unpack_bundle(bare_site.folder / "bundle")
    do_main_job(bare_site)


def test_launchers_find_the_bundle(tmp_path):
    bundle = unpack_bundle(tmp_path / "a folder")
    for program in PROGRAMS:
        name = Path(program).name
        (tmp_path / name).symlink_to(Path("a folder") / program)
        text = (bundle / program).read_text()
        assert text.startswith("#!/bin/sh\n") and text.splitlines().count("root=") == 1
        (tmp_path / "copy").write_text(text.replace("\nroot=\n", f"\nroot='{bundle}'\n"))
        for command in ([bundle / program], [f"a folder/{program}"], [f"./{name}"], ["sh", name],
                        ["sh", "copy"]):
            assert run(*command, "--version", cwd=tmp_path).startswith(f"{name} ")


def test_bundle_has_licences_and_manuals(tmp_path):
    bundle = unpack_bundle(tmp_path / "bundle")
    packages = dict(re.findall(r"^(\S+): (\S+), from ", (bundle / "licences/README").read_text(),
                               re.MULTILINE))
    assert set(packages) == {library.name for library in bundle.glob("lib/*.so*")}
    for package in packages.values():
        assert (bundle / "licences" / package).stat().st_size
    for path in ("LICENSE", "share/man/man1/hookwell.1", "share/man/man5/hookwell.conf.5",
                 "docs/configuration.md", "examples/on-order.sh"):
        assert (bundle / path).is_file()


def test_bundle_in_a_chroot(bare_site, listen):
    """There is no C library and no /proc, and the certificates are where RHEL keeps them."""
    site, account = bare_site, machine.ACCOUNT
    shop = listen(tls=private_tls(site, "shop.test"))
    site.configure(SHOP.format("/home/handled") + f"""
[route forward]
source = shop
url = https://shop.test:{shop.port}/
secret = $SECRET
""", database=site.database_url.replace("127.0.0.1", "database.test"))

    root = site.folder / "root"
    for path, content in {
        "etc/passwd": f"shop:x:{account.pw_uid}:{account.pw_gid}::/home:/bin/sh\n",
        "etc/hosts": "127.0.0.1 database.test shop.test\n",
        "etc/nsswitch.conf": "passwd: sss files\nhosts: files dns myhostname\n",
        "etc/pki/tls/certs/ca-bundle.crt": site.read("ca.pem"),
        "home/.config/hookwell/hookwell.conf": site.config.read_text(),
    }.items():
        site.write(root / path, content)
    shutil.copy("/bin/bash-static", machine.make_folder(root / "bin") / "sh")
    for device in ("null", "urandom"):
        os.mknod(machine.make_folder(root / "dev") / device, stat.S_IFCHR,
                 os.stat(f"/dev/{device}").st_rdev)
        (root / "dev" / device).chmod(0o666)
    unpack_bundle(root / "home/any")
    chroot = [machine.find_program("chroot"), f"--userspec={account.pw_uid}:{account.pw_gid}", root]

    run(*chroot, "/home/any/bin/hookwell", "migrate", env={})
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(site.folder / "receiver.sock"))
        machine.hand_over(site.folder / "receiver.sock")
        listener.listen()
        receiver = subprocess.Popen([*chroot, "/home/any/libexec/hookwell/hookwell-receiver"],
                                    stdin=listener, env={})
    try:
        serve(site, webservers.LighttpdFastcgi, """
            server.modules += ("mod_fastcgi")
            fastcgi.server = ("/hooks/" => (("socket" => "/run/lighttpd/receiver.sock",
                                             "check-local" => "disable")))""")
        send_genuine_repeated_and_forged(site)
    finally:
        receiver.terminate()
        receiver.wait(PATIENCE)
    run(*chroot, "/home/any/bin/hookwell", "sweep", env={})

    assert site.sql("SELECT outcome, output FROM hookwell.attempts a JOIN hookwell.deliveries d"
                    " ON d.id = a.delivery WHERE d.state <> 'done'") == []
    assert site.read("root/home/handled") == BODY + "\n"
    assert [request.body.decode() for request in shop.requests] == [BODY]


def test_lintian_finds_nothing():
    (changes,) = given("DEB").parent.glob("hookwell_*.changes")
    run("lintian", "--allow-root", "--fail-on", "error,warning", changes)


@pytest.fixture
def debian_site(postgres, monkeypatch):
    """The package is installed, and everything runs as www-data."""
    config, state = Path("/etc/hookwell.conf"), Path("/var/lib/hookwell")
    for path in (config, state, Path("/usr/bin/hookwell"), Path("/etc/cron.d/hookwell")):
        if path.exists():
            pytest.fail(f"{path} exists, and this test would destroy it")
    account = pwd.getpwnam("www-data")
    monkeypatch.setattr(machine, "ACCOUNT", account)
    monkeypatch.setitem(machine.AS_ACCOUNT, "user", account.pw_uid)
    monkeypatch.setitem(machine.AS_ACCOUNT, "group", account.pw_gid)
    apt = ("apt-get", "-y", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=120")
    try:
        run(*apt, "install", given("DEB"))
        with Site(postgres) as site:
            site.prefix, site.config = Path("/usr"), config
            yield site
    finally:
        monkeypatch.undo()
        config.unlink(missing_ok=True)
        run(*apt, "purge", "hookwell")
    assert not state.exists()


def test_debian_package(debian_site, postgres):
    site = debian_site
    *_, user, job = Path("/etc/cron.d/hookwell").read_text().splitlines()[-1].split(maxsplit=6)
    assert user == "www-data"
    assert run("sh", "-c", job) == ""
    assert not list(Path("/etc/systemd/system").glob("*.wants/hookwell.service"))

    site.configure(SHOP.format(site.folder / "handled"))
    site.run("migrate", env={"HOOKWELL_CONFIG": None})
    serve(site, webservers.LighttpdFastcgi,
          Path("/etc/lighttpd/conf-available/50-hookwell.conf").read_text())
    send_genuine_repeated_and_forged(site)
    site.server.stop()

    # This one waits in the spool, which the sweep must be able to read.
    serve(site, webservers.ApacheCgi,
          Path("/etc/apache2/conf-available/hookwell.conf").read_text())
    postgres.sql(f"ALTER ROLE {site.database} NOLOGIN")
    assert site.send("shop", BODY).status == 204
    postgres.sql(f"ALTER ROLE {site.database} LOGIN")

    cron = Process(["/bin/sh", "-c", job], site.logs / "cron", "/")
    try:
        wait_until(lambda: site.read("handled") == (BODY + "\n") * 2, "both events")
    finally:
        cron.stop()
