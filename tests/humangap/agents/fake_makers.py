"""Local servers that refuse what Anthropic, OpenAI and Gemini document as invalid.

Each asks `think(turn, picture, errors)`, which gives a list of actions in the maker's own form,
a last text, a dict of fields for the reply, a status and error, or a `Raw` reply. They count
about a token for four characters and for each patch of a picture, and enforce the makers' limits.
"""

import base64
import contextlib
import hashlib
import json
import math
import struct
import uuid

from humangap.agents import definition, loop
from humangap.agents.calibration import Drawing
from tests.humangap.agents.support import picture, settings
from tests.humangap.fake_chat import KEY, Raw, json_server

NOT_EXECUTED = "Not executed: an earlier computer action in this turn failed."
BETAS = {
    "computer_20251124": "computer-use-2025-11-24",
    "computer_20250124": "computer-use-2025-01-24",
}
MB = 10**6
THOUGHTS = ("includeThoughts", "include_thoughts")  # Gemini takes either
CONTEXT_TOKENS = 200_000  # the smallest of their models'


class Rejected(Exception):
    pass


def rule(holds, text, status=400):
    if not holds:
        raise Rejected(status, text)


def _serving(reply, prefix=""):
    def respond(*request):
        try:
            return 200, reply(*request)
        except Rejected as rejected:
            if isinstance(rejected.args[0], Raw):
                return rejected.args[0]
            status, text = rejected.args
            return status, {"error": {"code": status, "message": text}}

    return json_server(respond, prefix)


def _ask(think, *what):
    thought = think(*what)
    if isinstance(thought, tuple):
        raise Rejected(*thought)
    if isinstance(thought, Raw):
        raise Rejected(thought)
    kinds = {kind: thought if isinstance(thought, kind) else kind() for kind in (list, str, dict)}
    return kinds.values()


def _signatures(body):
    """For the conversation up to each of its messages."""
    digest = hashlib.sha256(json.dumps([body["system"], body["tools"]]).encode())
    for message in body["messages"]:
        digest.update(json.dumps(message, sort_keys=True).encode())
        yield digest.hexdigest()


def measure(value):
    """The sizes of the pictures anywhere in a request, and its tokens."""
    if isinstance(value, str):
        encoded = value[:100].removeprefix("data:image/png;base64,")
        if not encoded.startswith("iVBORw0KGgo"):
            return [], len(value) // 4
        width, height = struct.unpack(">II", base64.urlsafe_b64decode(encoded[:32])[16:24])
        return [(width, height)], math.ceil(width / 28) * math.ceil(height / 28)
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    measured = [*map(measure, parts)]
    return [size for sizes, _ in measured for size in sizes], sum(it for _, it in measured)


def _input(tokens, counts_tokens):
    return max(1000, tokens) if counts_tokens else 1000


def anthropic(think, *, counts_tokens=False, thinks=True):
    def reply(path, headers, body):
        given = headers["x-api-key"] or headers["Authorization"].removeprefix("Bearer ")
        rule(given == KEY, f"invalid key {given}", 401)
        rule(path == "/v1/messages" and headers["anthropic-version"], "not found", 404)
        (tool,), messages = body["tools"], body["messages"]
        beta = BETAS.get(tool["type"])
        rule(headers["anthropic-beta"] == beta, "the beta header does not match the tool")
        rule(beta or tool == {"type": "computer_toolset_20260801"}, "a toolset has no size or name")
        rule(body["max_tokens"] and "temperature" not in body, "max_tokens, and no temperature")
        roles = [message["role"] for message in messages]
        rule(roles == ["user", "assistant"] * (len(roles) // 2) + ["user"], "roles alternate")
        rule(int(headers["Content-Length"]) <= 32 * MB, "Request exceeds the maximum size", 413)
        sizes, tokens = measure(messages)
        rule(len(sizes) <= 100, f"Too much media: 0 document pages + {len(sizes)} images > 100")
        rule(len(sizes) <= 20 or max(map(max, sizes)) <= 2000, "too large for many-image requests")
        rule(tokens <= CONTEXT_TOKENS, f"prompt is too long: {tokens} tokens > 200000 maximum")
        thinking = body.get("thinking", {})
        is_adaptive = thinking.get("type") == "adaptive"
        rule(thinks or not is_adaptive, "adaptive thinking is not supported on this model")
        signatures = [*_signatures(body)]
        for at in range(1, len(messages), 2):
            said = messages[at]["content"]
            rule(said and said[-1]["type"] != "thinking", "The final block cannot be `thinking`")
            signed = {block["signature"] for block in said if block["type"] == "thinking"}
            rule(signed <= {signatures[at - 1]}, "Invalid `signature` in `thinking` block")
            _check_results(said, messages[at + 1]["content"], is_new=at + 2 == len(messages))
        last = messages[-1]["content"]
        blocks = [part for block in last for part in block.get("content", [block])]
        rule(all(block.get("text") != "" for block in blocks), "text must be non-empty")
        seen = [picture(block["source"]["data"]) for block in blocks if block["type"] == "image"]
        for each in seen:  # larger ones are shrunk, which would shift the clicks
            rule(math.ceil(each.width / 28) * math.ceil(each.height / 28) <= 1568, "too large")
        if beta and len(messages) == 1:
            rule((tool["display_width_px"], tool["display_height_px"]) == seen[0].size, "size")
        errors = [block["content"][0]["text"] for block in last if block.get("is_error")]
        actions, text, fields = _ask(think, len(messages) // 2, seen[-1], errors)
        summary = "Let me see." * (thinking.get("display") == "summarized")
        content = [{"type": "thinking", "thinking": summary, "signature": signatures[-1]}] * thinks
        for action in map(dict, actions):
            member = {} if beta else {"name": action.pop("action"), "toolset_name": "computer"}
            call = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": "computer"}
            content.append(call | member | {"input": action})
        content += [{"type": "text", "text": text}] * bool(text)
        usage = {"cache_read_input_tokens": 900, "output_tokens": 10}
        usage["input_tokens"] = _input(tokens, counts_tokens) - 900
        head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "served"}
        stop = {"stop_reason": "tool_use" if actions else "end_turn"}
        return head | stop | {"content": content, "usage": usage} | fields

    return _serving(reply)


def _check_results(said, answered, *, is_new):
    calls = [block for block in said if block["type"] == "tool_use"]
    results = answered[: len(calls)]
    rule([it.get("tool_use_id") for it in results] == [it["id"] for it in calls], "results first")
    has_failed = False
    for call, result in zip(calls, results, strict=True):
        rule(result.get("toolset_name") == call.get("toolset_name"), "toolset_name differs")
        kinds = {block["type"] for block in result["content"]}
        rule(kinds == {"text"} or not result.get("is_error"), "an error holds only text")
        rule(not has_failed or result["content"][0]["text"] == NOT_EXECUTED, "it was executed")
        has_failed = has_failed or result.get("is_error")
        is_look = call["input"].get("action", call["name"]) in ("screenshot", "zoom")
        rule(
            has_failed or not (is_new and is_look) or "image" in kinds,
            "a screenshot needs an image",
        )


def openai(think, *, counts_tokens=False, most_pictures=500, thinks=True):
    responses = {None: (0, [], None, 0, 0, 0)}

    def reply(path, headers, body):
        rule(headers["Authorization"] == f"Bearer {KEY}", "Incorrect API key provided", 401)
        rule(path == "/v1/responses", "not found", 404)
        rule(body.get("previous_response_id") in responses, "Previous response not found")
        (tool,), items = body["tools"], body["input"]
        is_preview = tool["type"] == "computer_use_preview"
        rule(is_preview or tool == {"type": "computer"}, "the tool computer takes no size")
        rule(not is_preview or body["truncation"] == "auto", "the preview needs truncation")
        rule(body["store"] and body["instructions"], "store it, and send instructions each time")
        turn, calls, seen, pictures, tokens, size = responses[body.get("previous_response_id")]
        sizes, new_tokens = measure(items)
        pictures, tokens = pictures + len(sizes), tokens + new_tokens
        rule(pictures <= most_pictures, f"Exceeded maximum number of images ({most_pictures})")
        size += int(headers["Content-Length"])
        rule(size <= 50 * MB, "Total image size exceeds the allowed limit of 50.0MB")
        summarises = "summary" in body.get("reasoning", {})
        rule(thinks or not summarises, "You must be verified to generate reasoning summaries.")
        rule(tokens <= CONTEXT_TOKENS, "Your input exceeds the context window of this model.")
        outputs = [item for item in items if item.get("type") == "computer_call_output"]
        rule([it["call_id"] for it in outputs] == [it["call_id"] for it in calls], "No tool output")
        for call, output in zip(calls, outputs, strict=True):
            acknowledged = output.get("acknowledged_safety_checks", [])
            rule(acknowledged == call["pending_safety_checks"], "unacknowledged safety checks")
            rule(output["output"]["type"] == "computer_screenshot", "the output is a screenshot")
        for image in [it["output"] for it in outputs] if turn else items[0]["content"][1:]:
            rule(is_preview or image["detail"] == "original", "it would be shrunk")
            seen = picture(image["image_url"])
        rule(not is_preview or (tool["display_width"], tool["display_height"]) == seen.size, "size")
        errors = [item["content"] for item in items if turn and "role" in item]
        actions, text, fields = _ask(think, turn, seen, errors)
        checks = [action for action in actions if "code" in action]
        actions = [action for action in actions if action not in checks]
        batches = [{"action": it} for it in actions] if is_preview else [{"actions": actions}]
        call = {"type": "computer_call", "id": "cu_1", "pending_safety_checks": checks}
        calls = [call | batch | {"call_id": uuid.uuid4().hex} for batch in batches if actions]
        message = {"type": "message", "content": [{"type": "output_text", "text": text}]}
        name = f"resp_{uuid.uuid4().hex}"
        responses[name] = turn + 1, calls, seen, pictures, tokens + measure(calls)[1], size
        summary = [{"type": "summary_text", "text": "Let me see."}] * summarises
        reasoning = [{"type": "reasoning", "summary": summary}]
        cached = {"input_tokens_details": {"cached_tokens": 900}}
        usage = {"input_tokens": _input(tokens, counts_tokens), "output_tokens": 10} | cached
        head = {"id": name, "status": "completed", "model": "served", "usage": usage}
        return head | {"output": reasoning + calls + [message] * bool(text)} | fields

    return _serving(reply, "/v1")


def gemini(think, *, counts_tokens=False):
    def reply(path, headers, body):
        rule(headers["x-goog-api-key"] == KEY, "API key not valid. Please pass a valid API key.")
        rule(path == "/v1/models/asked:generateContent", "not found", 404)
        rule(body["tools"] == [{"computerUse": {"environment": "ENVIRONMENT_DESKTOP"}}], "tools")
        contents, tokens = body["contents"], measure(body)[1]
        rule(int(headers["Content-Length"]) <= 20 * MB, "Request payload size exceeds the limit")
        rule(tokens <= CONTEXT_TOKENS, "The input token count exceeds the maximum number of tokens")
        for said, answered in zip(contents[1::2], contents[2::2], strict=True):
            first = next(part for part in said["parts"] if not part.get("thought"))
            rule(first.get("thoughtSignature") == "c2lnbmVk", "missing signature")
            calls = [part["functionCall"] for part in said["parts"] if "functionCall" in part]
            results = [
                it["functionResponse"] for it in answered["parts"] if "functionResponse" in it
            ]
            rule(len(calls) == len(results), "as many function responses as calls")
            for call, result in zip(calls, results, strict=True):
                rule((call["id"], call["name"]) == (result["id"], result["name"]), "another call")
                is_confirmed = "safety_acknowledgement" in result["response"]
                rule(is_confirmed == ("safety_decision" in call["args"]), "safety decision")
        results = [
            it["functionResponse"] for it in contents[-1]["parts"] if "functionResponse" in it
        ]
        rule(all(result.get("parts") for result in results), "a response needs a screenshot")
        image = (results[-1] if results else contents[-1])["parts"][-1]
        seen = picture((image.get("inlineData") or image["inline_data"])["data"])
        errors = [it["response"]["error"] for it in results if "error" in it["response"]]
        actions, text, fields = _ask(think, len(contents) // 2, seen, errors)
        parts = [
            {"functionCall": {"id": uuid.uuid4().hex, "name": it.pop("name"), "args": it}}
            for it in map(dict, actions)
        ] or [{"text": text}]
        parts[0]["thoughtSignature"] = "c2lnbmVk"
        if any(body["generationConfig"].get("thinkingConfig", {}).get(it) for it in THOUGHTS):
            parts.insert(0, {"text": "Let me see.", "thought": True})
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
        usage = {"promptTokenCount": _input(tokens, counts_tokens), "cachedContentTokenCount": 900}
        usage |= {"candidatesTokenCount": 4, "thoughtsTokenCount": 6}
        fields = dict(fields)
        usage |= fields.pop("usageMetadata", {})
        return {
            "candidates": [candidate | fields],
            "usageMetadata": usage,
            "modelVersion": "served",
        }

    return _serving(reply)


def chat(think, *, context=CONTEXT_TOKENS, most_pictures=500, takes="max_tokens"):
    """As vLLM checks a request, or with another name for the cap as Azure does."""

    def reply(path, headers, body):
        sizes, tokens = measure(body["messages"])
        rule(
            takes == "max_tokens" or "max_tokens" not in body,
            "Unsupported parameter: 'max_tokens' is not supported with this model. "
            "Use 'max_completion_tokens' instead.",
        )
        rule(len(sizes) <= most_pictures, f"At most {most_pictures} image(s) may be provided")
        rule(
            tokens < context,
            f"The decoder prompt (length {tokens}) is longer than the maximum model length",
        )
        rule(
            tokens + body.get(takes, 0) <= context,
            "'max_tokens' or 'max_completion_tokens' is too large. This model's maximum context "
            f"length is {context} tokens and your request has {tokens} input tokens",
        )
        _, text, fields = _ask(think, len(body["messages"]) // 2 - 1, None, [])
        choice = {"message": {"content": text}, "finish_reason": "stop"} | fields
        usage = {"prompt_tokens": 1000, "completion_tokens": 10} | choice.pop("usage", {})
        return {"model": "served", "choices": [choice], "usage": usage}

    return _serving(reply, "/v1")


SERVERS = {"anthropic": anthropic, "openai": openai, "gemini": gemini}
ALL = SERVERS | {"prompted": chat}
# A reply with an action, after which the attempt goes on.
WAIT = {
    "anthropic": [{"action": "wait", "duration": 1}],
    "openai": [{"type": "wait"}],
    "gemini": [{"name": "wait"}],
    "prompted": "WAIT",
}


@contextlib.contextmanager
def open_harness(harness, thoughts, *, server=None, desktop=None, **changes):
    """With the harness's real SDK, at a server that gives these replies in turn."""
    coming = iter(thoughts)
    with ALL[harness](lambda *_: next(coming), **server or {}) as serving:
        agent = definition.from_data(settings(serving.url, harness=harness, **changes))
        asked = loop.harness_for(agent, desktop or Drawing((800, 600), "Print"))
        with contextlib.closing(asked):
            asked.requests = serving.requests
            yield asked
