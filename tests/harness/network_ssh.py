"""A real sshd on each host of a Network, with keys that last as long as it does. `ssh NAME` then works on any host."""

FOLDER = "/run/ssh"

# HOME is set so that a login reads none of the user's own start-up files.
SERVER = f"""
HostKey {FOLDER}/host
AuthorizedKeysFile {FOLDER}/user.pub
PermitRootLogin prohibit-password
PasswordAuthentication no
KbdInteractiveAuthentication no
StrictModes no
PidFile none
MaxStartups 200
SetEnv HOME={FOLDER}
ListenAddress 0.0.0.0
"""

CLIENT = f"""
IdentityFile {FOLDER}/user
IdentitiesOnly yes
IdentityAgent none
GlobalKnownHostsFile {FOLDER}/known_hosts
UserKnownHostsFile /dev/null
KexAlgorithms curve25519-sha256
"""


def start_sshd(net, hosts=None):
    """On all nodes, or on these hosts. It can be called again, as for a host that was killed."""
    net.need("ssh", "/usr/sbin/sshd")
    if not net.file(FOLDER).exists():
        configure_ssh(net)
    words = ["/usr/sbin/sshd", "-D", "-e", "-f", f"{FOLDER}/sshd_config"]
    for server in [net.start(*words, on=host) for host in hosts or net.nodes]:
        server.expect("Server listening")


def configure_ssh(net):
    net.file(FOLDER).mkdir()
    net.file(f"{FOLDER}/sshd_config").write_text(SERVER)
    net.file(f"{FOLDER}/ssh_config").write_text(CLIENT)
    net.configure(f"""
        cd {FOLDER}
        mkdir /run/sshd
        ssh-keygen -q -t ed25519 -N '' -f host
        ssh-keygen -q -t ed25519 -N '' -f user
        echo "* $(cat host.pub)" >known_hosts
        mount --bind ssh_config /etc/ssh/ssh_config
        [ ! -d ~root/.ssh ] || mount -t tmpfs -o mode=700 hidden ~root/.ssh
    """)
