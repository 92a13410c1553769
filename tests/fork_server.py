"""python fork_server.py IMPORTS [ARGUMENT ...]: serves forking.py, on standard input."""

import fcntl
import gc
import os
import pickle
import socket
import sys
import time


def serve(requests):
    """Returns only in a new process, with what it is to be."""
    while True:
        message, descriptors, *_ = socket.recv_fds(requests, 1 << 20, 16)
        if not message:
            os._exit(0)
        report, reporting = os.pipe()
        if not (between := os.fork()):  # it ends at once, so that the client adopts its child
            between = os.getpid()
            if child := os.fork():
                os.write(reporting, b"%d" % child)
                os._exit(0)
            while os.getppid() == between:
                time.sleep(0.0002)
            requests.detach()
            return pickle.loads(message), descriptors
        os.waitpid(between, 0)
        requests.send(os.read(report, 32))
        for each in (report, reporting, *descriptors):
            os.close(each)


def renumber(descriptors, numbers):
    """And close all others."""
    aside = [fcntl.fcntl(each, fcntl.F_DUPFD, max(numbers) + 1) for each in descriptors]
    os.closerange(0, max(numbers) + 1)
    for descriptor, number in zip(aside, numbers, strict=True):
        os.dup2(descriptor, number)
    os.closerange(max(numbers) + 1, 1 << 16)


def become(request, descriptors):
    renumber(descriptors, request["numbers"])
    sys.stdin = sys.__stdin__ = os.fdopen(0, closefd=False)
    sys.stdout = sys.__stdout__ = os.fdopen(1, "w", closefd=False)
    sys.stderr = sys.__stderr__ = os.fdopen(2, "w", 1, errors="backslashreplace", closefd=False)
    sys.argv = request["argv"]
    os.environ.clear()
    os.environ.update(request["environment"])
    time.tzset()
    os.chdir(request["folder"])
    os.umask(request["umask"])
    if request["new_session"]:
        os.setsid()
    if request["prepare"]:
        request["prepare"]()


if __name__ == "__main__":
    names = {}
    gc.disable()
    exec(sys.argv.pop(1), names)
    gc.freeze()
    gc.enable()
    request, descriptors = serve(socket.socket(fileno=0))
    become(request, descriptors)
    exec(request["code"], names)
