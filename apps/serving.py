"""`mrc-ere serve`."""

import socket
import sys
from argparse import Namespace
from importlib.util import find_spec

from mrc_ere.records_mrc_ere import InputError

from .reporting import load_pipeline


def serve(options: Namespace) -> None:
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise InputError('serve needs the web extra. In the mrc-ere folder, run: pip install ".[web]"')
    from .web.server import Server

    with _listen(options.host, options.port) as listener:
        pipeline = load_pipeline(options)
        threshold = pipeline.model.config.threshold if options.threshold is None else options.threshold
        server = Server(pipeline, threshold, listener)
        host = f"[{options.host}]" if listener.family == socket.AF_INET6 else options.host
        print(f"Serving on http://{host}:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
        # A small request gives up the interpreter's lock at each of its hundreds of tensor operations. While another
        # thread cuts a long text into words, it would wait the usual 5 ms each time.
        sys.setswitchinterval(0.0001)
        server.run([listener])


def _listen(host: str, port: int) -> socket.socket:
    """Take the port before the model loads, so that a taken one is reported at once."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error}") from None
    # Connections inherit this. Without it, one that is kept alive waits 40 ms between an answer's headers and body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
