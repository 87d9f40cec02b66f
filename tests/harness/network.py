"""A cluster on this machine: network namespaces n1, n2 and so on as nodes, and `head` for mpirun, on one bridge.

    with Network(4) as net:
        job = net.mpirun("--launch-agent", "ip netns exec", "--host", ",".join(net.nodes), program("ring"))

All of it lies in a mount namespace with its own /run and /etc/hosts, so names never clash and the machine sees nothing.
Files elsewhere, and pids, are the machine's. Each host has one interface, eth0, and no route out. Without root, or a
program that it needs, the test is skipped. network_ssh.py and network_slurm.py add daemons.
"""

import contextlib
import ipaddress
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import jobs
import network_keeper as keeper
from network_keeper import PATIENCE_S

HEAD = "head"
SWITCH = "switch"  # the namespace of the bridge
SUBNET = "10.77.0.0/16"
NETNS_EXEC = ["--launch-agent", "ip netns exec"]  # agents then keep mpirun's host name
AS_HOST = 'exec ip netns exec "$0" nsenter --uts="/run/uts/$0" "$@"'
WITH_HOST_NAMES = ["--launch-agent", f"sh -c {shlex.quote(AS_HOST)}"]


def wait_until(condition, what, explain=lambda: "", timeout=PATIENCE_S):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited in vain for {what}\n{explain()}")
        time.sleep(pause := min(pause * 1.3, 0.1))
    return value


class Running:
    """A command on a host. `process` is the program itself, and its output goes to files."""

    def __init__(self, words, files, stdin, env, report):
        self.files = files
        self.report = report
        with contextlib.ExitStack() as stack:
            if isinstance(stdin, str):
                (files / "stdin").write_text(stdin)
                stdin = stack.enter_context(open(files / "stdin"))
            streams = {name: stack.enter_context(open(files / name, "w")) for name in ("stdout", "stderr")}
            self.process = subprocess.Popen(words, stdin=stdin, env=env, start_new_session=True, **streams)

    @property
    def stdout(self):
        return (self.files / "stdout").read_text(errors="replace")

    @property
    def stderr(self):
        return (self.files / "stderr").read_text(errors="replace")

    def wait_until(self, condition, what):
        def holds():
            has_ended = self.process.poll() is not None
            if not (value := condition()) and has_ended:
                raise AssertionError(f"it ended with {self.process.returncode} before {what}\n{self.stderr[-3000:]}")
            return value

        return wait_until(holds, what, lambda: self.stderr[-3000:])

    def expect(self, text):
        """Waits until either stream holds it."""
        self.wait_until(lambda: text in self.stdout or text in self.stderr, repr(text))

    def finish(self, timeout=PATIENCE_S):
        try:
            status = self.process.wait(timeout)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"{self.process.args} hung\n{self.stdout[-3000:]}\n{self.stderr[-3000:]}") from None
        written = self.report.read_text() if self.report and self.report.exists() else ""
        return jobs.Job(status, self.stdout, self.stderr, json.loads(written or "{}"))


class Network(contextlib.ExitStack):
    def __init__(self, nodes):
        super().__init__()
        self.nodes = [f"n{number}" for number in range(1, nodes + 1)]
        self.hosts = [HEAD, *self.nodes]
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(("SLURM", "SSH_"))}
        self.env["PATH"] += ":/usr/sbin:/sbin"
        self.bridges = dict.fromkeys(self.hosts, "bridge0")  # that each host is plugged into
        self.started = []

    def __enter__(self):
        self.need("ip", "unshare", "nsenter")
        if os.geteuid() != 0 or jobs.command("unshare", "--mount", "--net", "true").returncode != 0:
            raise unittest.SkipTest("network namespaces need root")
        try:
            self.records = Path(self.enter_context(tempfile.TemporaryDirectory())).resolve()
            self.folder = self.records / "work"  # where commands run, on every host
            self.folder.mkdir()
            self.start_keeper()
            self.make_hosts()
        except BaseException:
            self.close()
            raise
        return self

    def need(self, *programs):
        if missing := [name for name in programs if not shutil.which(name, path=self.env["PATH"])]:
            raise unittest.SkipTest(f"{', '.join(missing)} not installed")

    # Names

    def address(self, host):
        return str(ipaddress.ip_network(SUBNET)[256 + self.hosts.index(host)])

    def file(self, path):
        """A path as the hosts see it, for the test to open."""
        return Path(f"{self.keeper_folder}/root{path}")

    # Commands

    def start(self, *words, on=HEAD, stdin="", env=None, cwd=None, report=None):
        """`stdin` is a text, or what Popen takes."""
        words = ["env", "-C", cwd or self.folder, "sh", "-c", AS_HOST, on, *words]
        files = Path(tempfile.mkdtemp(dir=self.records))
        self.started.append(Running(self.inside(words), files, stdin, self.env | (env or {}), report))
        return self.started[-1]

    def run(self, *words, timeout=PATIENCE_S, **options):
        return self.start(*words, **options).finish(timeout)

    def output(self, *words, **options):
        """Of a command that must succeed."""
        done = self.run(*words, **options)
        if done.status != 0:
            raise AssertionError(f"{words} ended with {done.status}\n{done.stderr}")
        return done.stdout

    def start_mpirun(self, *arguments, **options):
        report = self.records / f"report-{len(self.started)}.json"
        return self.start(jobs.MPIRUN, "--report", report, *arguments, report=report, **options)

    def mpirun(self, *arguments, timeout=PATIENCE_S, **options):
        return self.start_mpirun(*arguments, **options).finish(timeout)

    def configure(self, script):
        """Runs a shell script in the network's mount namespace, and on no host."""
        done = jobs.command(*self.inside(["sh", "-e"]), input=script, env=self.env)
        if done.returncode != 0:
            raise AssertionError(f"setting up the network failed\n{done.stderr}")
        return done.stdout

    # Observing

    def traffic(self, host):
        """The bytes that its interface has received and sent."""
        counters = json.loads(self.configure(f"ip -n {host} -json -stats link show eth0"))[0]["stats64"]
        return counters["rx"]["bytes"], counters["tx"]["bytes"]

    def processes(self, host):
        """The command lines of what runs there, by pid."""
        lines = {}
        with keeper.members(self.namespace(host)) as found:
            for pid in found:
                with contextlib.suppress(ProcessLookupError, FileNotFoundError):
                    lines[pid] = os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes()).split("\0")[:-1]
        return lines

    def packets_lost(self):
        """By lose_packets."""
        listing = self.configure("\n".join(f"ip netns exec {host} nft list table ip loss" for host in self.hosts))
        return sum(int(rest.split()[0]) for rest in listing.split("counter packets")[1:])

    # Faults

    def kill(self, host):
        """SIGKILLs all its processes, daemons too, and returns their number. Peers see their connections close."""
        return keeper.kill_members(self.namespace(host))

    def power_off(self, host):
        """The same, but peers hear nothing. After heal() the host can be used again."""
        self.cut(host)
        return self.kill(host)

    def signal(self, host, number, pid=None):
        """To all its processes, or to that one of them. Returns how many got it."""
        with keeper.members(self.namespace(host)) as found:
            pidfds = [pidfd for each, pidfd in found.items() if pid in (None, each)]
            keeper.send(pidfds, number)
        return len(pidfds)

    def cut(self, host):
        """No packet reaches or leaves it, and nobody is told."""
        self.configure(f"ip -n {SWITCH} link set {host} nomaster")

    def heal(self, host):
        self.configure(f"ip -n {SWITCH} link set {host} master {self.bridges[host]}")

    def cut_pair(self, one, other):
        """Each sends the other's packets to its own hardware address, and the bridge drops them."""
        for host, peer in ((one, other), (other, one)):
            self.configure(f"ip -n {host} {self.neighbour(peer, at=host)}")

    def heal_pair(self, one, other):
        for host, peer in ((one, other), (other, one)):
            self.configure(f"ip -n {host} {self.neighbour(peer, at=peer)}")

    def lose_packets(self, percent=1):
        """Each way, on all links. Packets then have the size that they would have on a wire."""
        self.need("nft")
        rule = f'iifname "eth0" numgen random mod 10000 lt {round(percent * 100)} counter drop'
        chain = f"chain input {{ type filter hook input priority 0; {rule}; }};"  # a sender would be told of a drop
        for host in self.hosts:
            self.configure(f"ip -n {host} link set eth0 gso_max_segs 1")
            self.configure(f"ip netns exec {host} nft 'table ip loss {{ {chain} }}'")

    def add_jitter(self, hosts=None, milliseconds=5):
        """Delays each packet to or from these hosts (all nodes) by 0 to twice that time. Each link adds its own."""
        self.need("vde_switch", "wirefilter")  # not every kernel has netem
        for host in hosts or self.nodes:
            self.bridges[host] = f"slow-{host}"
            self.configure(f"""ip -n {SWITCH} -batch - <<END
                tuntap add near-{host} mode tap
                tuntap add far-{host} mode tap
                link add slow-{host} up type bridge mcast_snooping 0
                link set near-{host} master slow-{host} up
                link set far-{host} master bridge0 up\nEND""")
            hub = f"/run/hub-{host}"
            switch = ["vde_switch", "--hub", "--tap", f"near-{host}", "--sock", hub]
            self.start(*switch, on=SWITCH, stdin=subprocess.PIPE).wait_until(
                self.file(f"{hub}/ctl").exists, "the hub's start"
            )
            wire = ["wirefilter", "-v", f"{hub}:tap://far-{host}", "-d", f"{milliseconds}+{milliseconds}"]
            self.start(*wire, on=SWITCH, stdin=subprocess.PIPE).wait_until(self.forwards(host), "the wire's start")
            self.heal(host)

    # The parts

    def inside(self, words):
        """A command gets no further than the switch's namespace unless it names a host."""
        return [
            "nsenter",
            f"--mount={self.keeper_folder}/ns/mnt",
            f"--net={self.keeper_folder}/ns/net",
            *map(str, words),
        ]

    def namespace(self, host):
        assert host in self.hosts
        return {keeper.identity(self.file(f"/run/netns/{host}"))}

    def forwards(self, host):
        shown = "\n".join(f"bridge -n {SWITCH} link show dev {end}-{host}" for end in ("near", "far"))
        return lambda: self.configure(shown).count("state forwarding") == 2

    def mac(self, host):
        return "02:00:" + ":".join(f"{int(part):02x}" for part in self.address(host).split("."))

    def neighbour(self, host, at):
        return f"neighbour replace {self.address(host)} lladdr {self.mac(at)} dev eth0"

    def start_keeper(self):
        # It is nobody's child, so that it is not killed along with a test that has run out of time.
        script = 'mount -t tmpfs -o mode=755 run /run && exec "$@"'
        isolated = ["setsid", "--fork", "unshare", "--mount", "--net", "--propagation=private", "sh", "-c", script]
        words = [*isolated, "sh", sys.executable, "-B", keeper.__file__, self.records]
        self.keeper = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=self.env)
        self.callback(self.clean_up)
        self.keeper_pid = int(self.keeper.stdout.readline())
        held = os.open(f"/proc/{self.keeper_pid}", os.O_PATH)  # which cannot come to mean another process
        self.callback(os.close, held)
        self.keeper_folder = f"/proc/{os.getpid()}/fd/{held}"

    def clean_up(self):
        for running in self.started:
            running.process.kill()
        self.keeper.communicate(timeout=2 * PATIENCE_S)
        for running in self.started:
            running.process.communicate()

    def make_hosts(self):
        def batch(namespace, lines):
            return "\n".join([f"ip -n {namespace} -batch - <<END", *lines, "END"])

        names = ["127.0.0.1 localhost", *(f"{self.address(host)} {host}" for host in self.hosts), ""]
        self.file("/run/hosts").write_text("\n".join(names))
        self.file("/run/nsswitch.conf").write_text("passwd: files\ngroup: files\nshadow: files\nhosts: files\n")
        script = ["mount --bind /run/hosts /etc/hosts", "mount --bind /run/nsswitch.conf /etc/nsswitch.conf"]
        script += ["mkdir /run/uts", f"ip netns attach {SWITCH} {self.keeper_pid}"]
        script += ["echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6 || true"]  # the switch's ports keep quiet
        for host in (SWITCH, *self.hosts):
            script += [f": >/run/uts/{host}", f"unshare --uts=/run/uts/{host} hostname {host}"]
        links = ["link add bridge0 up type bridge mcast_snooping 0"]
        for host in self.hosts:
            script += [f"ip netns add {host}"]
            links += [
                f"link add {host} up master bridge0 type veth peer name eth0 address {self.mac(host)} netns {host}"
            ]
        script += [batch(SWITCH, links)]
        for host in self.hosts:
            own = ["link set lo up", "link set eth0 addrgenmode none", "link set eth0 up"]
            own += [f"address add {self.address(host)}/16 dev eth0"]
            # With ARP, a cut would be reported to senders, and a healed link would be slow to come back.
            peers = [self.neighbour(peer, at=peer) for peer in self.hosts]
            script += [batch(host, own + peers)]
        self.configure("\n".join(script))
        shown = f"bridge -n {SWITCH} link show"
        wait_until(lambda: self.configure(shown).count("state forwarding") == len(self.hosts), "the links")
