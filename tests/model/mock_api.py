"""A mock of Anthropic's and OpenAI's streaming APIs, which notes every request and first tries to call a tool."""

from __future__ import annotations

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


@dataclass
class McpCall:
    tool: str
    arguments: Json


def anthropic_events(name: str | None, arguments: Json) -> list[Json]:
    """A call of that tool, or without a name, a last word."""
    usage = {"input_tokens": 10, "output_tokens": 2}
    message = {"id": "m", "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage}
    block: Json = {"type": "tool_use", "id": f"toolu_{name}", "name": name, "input": {}}
    delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    if name is None:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if name else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai_events(item: Json) -> list[Json]:
    usage = {"input_tokens": 10, "output_tokens": 2, "total_tokens": 12}
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r", "usage": usage}},
    ]


class MockApi(ThreadingHTTPServer):
    def __init__(self, answer: Json, first_call: str | McpCall) -> None:
        """`first_call` is a line for the shell tool, or a call of tidewatch's server."""
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer = answer
        self.first_call = first_call
        self.requests: list[Json] = []
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def events(self, path: str) -> list[Json]:
        is_first, call = len(self.requests) == 1, self.first_call
        if "/messages" in path:
            if isinstance(call, McpCall):
                return anthropic_events(f"mcp__tidewatch__{call.tool}" if is_first else None, call.arguments)
            if is_first:
                return anthropic_events("Bash", {"command": call})
            return anthropic_events("StructuredOutput", self.answer)
        if is_first:
            item = {"type": "function_call", "call_id": "c"}
            if isinstance(call, McpCall):
                item |= {"namespace": "mcp__tidewatch", "name": call.tool, "arguments": json.dumps(call.arguments)}
            else:
                item |= {"name": "exec_command", "arguments": json.dumps({"cmd": call})}
            return openai_events(item)
        content = [{"type": "output_text", "text": json.dumps(self.answer)}]
        return openai_events({"type": "message", "role": "assistant", "id": "m", "content": content})


class Handler(BaseHTTPRequestHandler):
    server: MockApi

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_GET(self) -> None:
        # Codex tries a WebSocket first.
        self.send_error(426)

    def do_POST(self) -> None:
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in self.server.events(self.path):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())
