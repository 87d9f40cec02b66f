"""A real Slurm on a Network: munged and slurmctld on the head, and a slurmd on each node.

Afterwards srun, sbatch, salloc and scontrol work in every command of the network. It uses no control groups.
"""

import os

from network import HEAD, wait_until

FOLDER = "/run/slurm"

# A requeued job waits for its credential to expire, and 5 s is the least that Slurm takes.
SETTINGS = f"""
ClusterName=test
SlurmctldHost={HEAD}
SlurmUser=root
AuthType=auth/munge
AuthInfo=cred_expire=5
StateSaveLocation={FOLDER}/state
SlurmctldPidFile={FOLDER}/slurmctld.pid
SlurmdSpoolDir={FOLDER}/%n
SlurmdPidFile={FOLDER}/%n.pid
TmpFS={FOLDER}/%n
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerType=sched/builtin
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
ReturnToService=2
MessageTimeout=30
KillWait=10
PartitionName=all Nodes=ALL Default=YES
"""


class Slurm:
    def __init__(self, net, cpus=None, settings=""):
        """Nodes claim that many processors, by default the machine's. `settings` are more lines of slurm.conf."""
        net.need("munged", "slurmctld", "slurmd", "srun")
        self.net = net
        nodes = f"NodeName={','.join(net.nodes)} CPUs={cpus or os.cpu_count()} RealMemory=1000"
        net.configure(f"mkdir -p /run/munge {FOLDER}/state && mungekey --create --keyfile /run/munge/key")
        net.file(f"{FOLDER}/slurm.conf").write_text(f"{nodes}{SETTINGS}{settings}\n")
        # slurmd wants this plugin named even though nothing calls it.
        net.file(f"{FOLDER}/cgroup.conf").write_text("CgroupPlugin=cgroup/v1\nCgroupAutomount=no\n")
        for node in net.nodes:
            net.file(f"{FOLDER}/{node}").mkdir()
        net.env["SLURM_CONF"] = f"{FOLDER}/slurm.conf"
        files = [f"--{kind}-file=/run/munge/{kind}" for kind in ("key", "pid", "seed")]
        munged = net.start("munged", "--foreground", *files)
        munged.wait_until(net.file("/run/munge/pid").exists, "munged's start")
        self.controller = net.start("slurmctld", "-D")
        self.controller.expect("Running as primary controller")
        self.daemons = {}
        self.boot(net.nodes)

    def boot(self, nodes):
        """Starts their slurmd, as after a node was killed, and waits until they take jobs."""
        self.daemons |= {node: self.net.start("slurmd", "-D", "-b", "-N", node, on=node) for node in nodes}
        for node in nodes:
            self.daemons[node].expect("slurmd started on")
        listing = ["sinfo", "--noheader", "--Node", "--format=%t", "--nodes=" + ",".join(nodes)]
        self.wait_until(lambda: set(self.net.output(*listing).split()) <= {"idle", "mix", "alloc"}, "Slurm's nodes")

    def mark_down(self, node):
        """What the controller does by itself after SlurmdTimeout, which is minutes."""
        self.net.output("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=lost")

    def submit(self, *arguments, **options):
        """Returns the job's id. Its output goes to slurm-ID.out in the network's folder, unless it says otherwise."""
        return self.net.output("sbatch", "--parsable", *arguments, **options).strip()

    def show(self, job):
        """Such as JobState, ExitCode and Restarts."""
        fields = self.net.output("scontrol", "--oneliner", "show", "job", job).split()
        return dict(field.split("=", 1) for field in fields if "=" in field)

    def output(self, job):
        path = self.net.folder / f"slurm-{job}.out"
        return path.read_text(errors="replace") if path.exists() else ""

    def finish(self, job, **options):
        """Waits for its last run to end, and returns what show() then says."""
        ended = ("COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL")
        self.wait_until(lambda: self.show(job)["JobState"] in ended, f"the end of job {job}", **options)
        return self.show(job)

    def wait_until(self, condition, what, **options):
        def logs():
            outputs = [path.read_text(errors="replace") for path in self.net.folder.glob("slurm-*.out")]
            daemons = [each.stderr for each in (self.controller, *self.daemons.values())]
            return "\n".join(text[-1500:] for text in outputs + daemons)

        return wait_until(condition, what, logs, **options)
