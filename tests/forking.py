"""`python -m langsyne` without the wait for its imports, which take longer than most commands do.

A parent imports the package once, and forks for one command at a time. The test starts a small stand-in, which
hands over its arguments, environment, folder and streams, and exits as the command did. The command still has
a process of its own and ends as an interpreter does. Use `cli.start` to test signals, or what is imported when.
"""

import marshal
import os
import socket
import sys


def stand_in(descriptor, *arguments):
    ours, theirs = socket.socketpair()
    with socket.socket(fileno=int(descriptor)) as parent, theirs:
        socket.send_fds(parent, [b"."], [0, 1, 2, theirs.fileno()])
    ours.sendall(marshal.dumps((arguments, dict(os.environ), os.getcwd())))  # noqa: PTH109 - pathlib is slow to import
    sys.exit(int(ours.recv(16)))


def parent(descriptor, *modules):
    import gc
    import runpy
    import time

    gc.disable()
    for module in modules:
        __import__(module)
    gc.freeze()  # or each child's collector would copy every page
    gc.enable()
    print("ready", flush=True)

    with socket.socket(fileno=int(descriptor)) as requests:
        arguments, environment, folder = _fork_for_each(requests)
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    os.chdir(folder)
    sys.path.insert(0, folder)
    sys.argv[1:] = arguments
    runpy.run_module("langsyne", run_name="__main__", alter_sys=True)


def _fork_for_each(requests):
    """Returns only in a child, with its request."""
    import select
    import signal
    from contextlib import suppress

    while descriptors := socket.recv_fds(requests, 1, 4)[1]:
        *streams, line = descriptors
        with socket.socket(fileno=line) as caller:
            child = os.fork()
            for number, stream in enumerate(streams):
                if not child:
                    os.dup2(stream, number)
                os.close(stream)
            if not child:
                with caller.makefile("rb") as request:
                    return marshal.load(request)
            ended = os.pidfd_open(child)
            watch = select.poll()
            watch.register(ended, select.POLLIN)
            watch.register(caller, select.POLLHUP)
            if ended not in dict(watch.poll()):  # the test gave up, and killed the stand-in
                os.kill(child, signal.SIGKILL)
            os.close(ended)
            code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            with suppress(ConnectionError):
                caller.sendall(b"%d" % code)
    sys.exit()


if __name__ == "__main__":
    {"stand-in": stand_in, "parent": parent}[sys.argv[1]](*sys.argv[2:])
