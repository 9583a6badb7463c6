"""A stand-in for W&B's service on loopback: enough of it for the real client to start, stream and finish a run."""

import gzip
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ENTITY = "team"


class StandIn(ThreadingHTTPServer):
    """`behaviour` is up, refusing (the key), hanging or broken, and may change at any time."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.behaviour = "up"
        self.received = []  # every request's path and body
        self.runs = {}
        self.deleted = set()
        self.views = []
        self.stopped = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def stop(self):
        self.stopped.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        pass  # a client that gave up

    def graphql(self, query, variables):
        operation = re.search(r"(?:query|mutation)\s+(\w+)", query)[1]
        if operation in ("Viewer", "GetDefaultEntity"):
            return {
                "viewer": {"id": "1", "entity": ENTITY, "username": "someone", "flags": "{}", "teams": {"edges": []}}
            }
        if operation == "UpsertBucket":
            return self._upsert_run(variables)
        if operation == "RunResumeStatus":
            return self._resume(variables["name"])
        if operation == "CreateRunFiles":
            files = [{"name": name, "uploadUrl": f"{self.url}/upload/{name}"} for name in variables["files"]]
            return {"createRunFiles": {"runID": variables["run"], "uploadHeaders": [], "files": files}}
        if operation == "UpsertView2":
            self.views.append(variables)
            return {"upsertView": {"view": {"id": "1", "name": variables["name"]}}}
        return {}

    def _upsert_run(self, variables):
        id = variables.get("name") or variables["id"]
        if id in self.deleted:
            raise PermissionError(f"run {id} was previously created and deleted; try a new run id")
        run = self.runs.setdefault(id, {"history": [], "summary": {}})
        run |= {key: value for key, value in variables.items() if value is not None}
        project = {"id": "1", "name": run["project"], "entity": {"id": "1", "name": ENTITY}}
        bucket = {"id": id, "name": id, "displayName": run.get("displayName"), "project": project}
        return {"upsertBucket": {"bucket": bucket, "inserted": True}}

    def _resume(self, id):
        if id not in self.runs:
            return {"model": {"bucket": None}}
        run = self.runs[id]
        bucket = {
            "id": id,
            "name": id,
            "summaryMetrics": json.dumps(run["summary"]),
            "historyLineCount": len(run["history"]),
            "historyTail": json.dumps([json.dumps(row) for row in run["history"][-1:]]),
            "eventsLineCount": 0,
            "eventsTail": "[]",
            "logLineCount": 0,
            "config": "{}",
            "wandbConfig": '{"t": 1}',
        }
        return {"model": {"bucket": bucket}}

    def stream(self, id, message):
        run, files = self.runs[id], message.get("files") or {}
        run["history"] += map(json.loads, files.get("wandb-history.jsonl", {}).get("content", []))
        for summary in files.get("wandb-summary.json", {}).get("content", []):
            run["summary"] = json.loads(summary)
        if message.get("complete"):
            run["exit_code"] = message["exitcode"]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Content-Encoding") == "gzip":
            body = gzip.decompress(body)
        server.received.append(self.path.encode() + b" " + body)
        if server.behaviour == "hanging":
            server.stopped.wait()
        elif server.behaviour != "up":
            self._answer(401 if server.behaviour == "refusing" else 503, {"errors": [{"message": "no"}]})
        elif self.path == "/graphql":
            request = json.loads(body)
            try:
                self._answer(200, {"data": server.graphql(request["query"], request.get("variables") or {})})
            except PermissionError as error:
                self._answer(409, {"errors": [{"message": str(error)}]})
        else:
            if self.path.endswith("/file_stream"):
                server.stream(self.path.split("/")[-2], json.loads(body))
            self._answer(200, {})

    do_PUT = do_GET = do_POST

    def _answer(self, status, content):
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
