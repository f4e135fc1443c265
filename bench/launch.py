"""Runs a command, and prints its seconds and peak resident KiB.

A child's ru_maxrss starts from its parent's, so the parent has to be a process as small as this one.
"""

import os
import sys
import time

start = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_maxrss)
if code := os.waitstatus_to_exitcode(status):
    sys.exit(f"status {code}")
