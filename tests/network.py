"""A network namespace of the tests' own, with loopback and one address that leads nowhere.

Chromium takes part in WebRTC only if it has an interface other than loopback.
"""

import shutil
import subprocess

ADDRESS = "192.0.2.1"
_SET_UP = f"""set -e
ip link set lo up
ip link add name v0 type veth peer name v1
ip addr add {ADDRESS}/24 dev v0
ip link set dev v0 up
ip link set dev v1 up
ip route add default dev v0
exec "$@"
"""


def isolated(*command):
    return ["unshare", "--net", "--map-root-user", "sh", "-c", _SET_UP, "sh", *map(str, command)]


def can_isolate():
    tools = shutil.which("unshare") and shutil.which("ip")
    return bool(tools) and subprocess.run(isolated("true"), capture_output=True).returncode == 0
