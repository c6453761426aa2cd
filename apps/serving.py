"""`mrc-ere serve`."""

import os
import socket
import sys
from argparse import Namespace
from importlib.util import find_spec

from mrc_ere.records_mrc_ere import InputError

from .reporting import load_pipeline

_LOOPBACK_NAMES = ["127.0.0.1", "localhost"]


def serve(options: Namespace) -> None:
    if not find_spec("gradio"):
        raise InputError('serve needs the web extra. In the mrc-ere folder, run: pip install ".[web]"')
    try:
        family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
        listener = socket.create_server((options.host, options.port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on {options.host}, port {options.port}: {error}") from None
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"

    import gradio
    import uvicorn
    from fastapi.middleware.trustedhost import TrustedHostMiddleware

    from .api import Service, create_api
    from .web_page import LOOK, create_page

    pipeline = load_pipeline(options)
    wanted = pipeline.extractor.schema
    schema = wanted.to_dict()
    if not (options.schema or options.ask):
        schema = {section: list(labels) for section, labels in schema.items()}
    threshold = pipeline.model.config.threshold if options.threshold is None else options.threshold
    service = Service(pipeline)
    app = create_api(service)
    if options.host in _LOOPBACK_NAMES:
        # Otherwise any web site could reach this server through a name of its own that points here.
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=_LOOPBACK_NAMES)
    gradio.mount_gradio_app(
        app, create_page(service, schema, threshold), path="", ssr_mode=False, max_file_size=1, **LOOK
    )
    print(f"Serving on http://{options.host}:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
