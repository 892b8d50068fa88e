"""The web server: who may talk to it, which files are open, and how errors reach the page."""

import hashlib
import io
import logging
import secrets
import socket
import threading
from collections import OrderedDict
from pathlib import Path
from typing import Any, cast

from flask import Flask, Response, abort, current_app, g, request
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge
from werkzeug.serving import BaseWSGIServer, make_server

from cellsense.document import read
from cellsense.errors import CellsenseError
from cellsense.model_choice import choose_structure_model
from cellsense.render.html import stylesheet
from cellsense.serve.editor import Editor
from cellsense.serve.routes import Json, describe, routes

_LOOPBACK = "127.0.0.1"
_MOST_OPEN_FILES = 4
_HEADERS = {
    # Cells carry their fills and borders in style attributes; scripts come from this server only.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class OpenFiles:
    """The files used most lately, in memory, under names that cannot be guessed."""

    def __init__(self, model: Path | None) -> None:
        self._folder, self._model = model, choose_structure_model(model)
        self._entries: OrderedDict[str, tuple[Editor, threading.Lock]] = OrderedDict()
        self._lock = threading.Lock()

    def open(self, name: str, content: bytes) -> str:
        """Read a file, and give its name here. Its own `name` is only shown, never opened."""
        file = io.BytesIO(content)
        file.name = name
        digest = hashlib.sha256(content).hexdigest()
        editor = Editor(read(file, model=self._folder), self._model, digest)
        with self._lock:
            self._entries[file_id := secrets.token_urlsafe(12)] = editor, threading.Lock()
            if len(self._entries) > _MOST_OPEN_FILES:
                self._entries.popitem(last=False)
        return file_id

    def unsaved(self) -> list[str]:
        """Name the files that have unsaved corrections."""
        with self._lock:
            return [editor.document.name for editor, _ in self._entries.values() if editor.draft()]

    def hold(self, file_id: str) -> None:
        """Make a file the current request's, which other requests about it then wait for."""
        with self._lock:
            if file_id not in self._entries:
                abort(404, "This file is no longer open. Open it again.")
            self._entries.move_to_end(file_id)
            g.editor, lock = self._entries[file_id]
        lock.acquire()
        g.file_id, g.lock = file_id, lock


def create_app(*, model: Path | None = None, max_upload: int = 200_000_000) -> Flask:
    """Build the WSGI application, which answers only requests from its own page on loopback."""
    app = Flask(__name__)
    app.config.update(TRUSTED_HOSTS=[_LOOPBACK, "localhost"], MAX_CONTENT_LENGTH=max_upload)
    app.extensions["files"] = files = OpenFiles(model)

    @app.before_request
    def admit() -> None:
        own = request.host_url.rstrip("/")
        if request.headers.get("Origin", own) != own:
            abort(403, "Requests from other sites are refused.")
        if request.view_args and "file_id" in request.view_args:
            files.hold(request.view_args.pop("file_id"))

    @app.teardown_request
    def release(_: BaseException | None) -> None:
        if lock := g.pop("lock", None):
            lock.release()

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.post("/api/files")
    def upload() -> Json:
        files.hold(files.open(request.args.get("name", "upload"), request.get_data()))
        return describe()

    app.add_url_rule("/", "page", lambda: app.send_static_file("index.html"))
    app.add_url_rule("/sheet.css", "style", lambda: Response(stylesheet(), mimetype="text/css"))
    app.register_blueprint(routes)
    app.register_error_handler(CellsenseError, _explain)
    app.register_error_handler(HTTPException, _explain)
    return app


def _explain(error: Exception) -> tuple[dict[str, Any], int]:
    if isinstance(error, RequestEntityTooLarge):
        limit = current_app.config["MAX_CONTENT_LENGTH"] / 1e6
        return {"error": f"The file is over {limit:g} MB; --max-upload raises the limit."}, 413
    if isinstance(error, HTTPException):
        return {"error": error.description}, error.code or 500
    return {"error": str(error)}, 422


def unsaved_files(server: BaseWSGIServer) -> list[str]:
    """Name the files of a server from `listen` that have unsaved corrections."""
    files: OpenFiles = cast(Flask, server.app).extensions["files"]
    return files.unsaved()


def listen(
    file: Path | None = None, *, port: int = 0, **settings: Any
) -> tuple[BaseWSGIServer, str]:
    """Bind a server to loopback, and give it with the page's address, which shows `file`.

    `settings` are those of `create_app`. Call ``serve_forever`` on the server.
    """
    app = create_app(**settings)
    fragment = f"#{app.extensions['files'].open(file.name, file.read_bytes())}" if file else ""
    logging.getLogger("werkzeug").setLevel(logging.WARNING)  # its log would hold users' questions
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise CellsenseError(f"cannot listen on port {port}; choose another: {error}") from error
    with listener:  # the server takes a copy
        server = make_server(_LOOPBACK, port, app, threaded=True, fd=listener.fileno())
        return server, f"http://{_LOOPBACK}:{listener.getsockname()[1]}/{fragment}"
