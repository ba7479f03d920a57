"""A stream with each id replaced by what it refers to, and without what may differ between runners.

Left out: times, the places of definitions, error texts, snippet code, how messages interleave, our two
pytest hooks and our vendor attachments. A reference to a message that comes later raises KeyError.
"""

from collections import Counter, defaultdict
from pathlib import PurePosixPath

PHASE_HOOKS = ("pytest-setup", "pytest-teardown")
VENDOR = "application/vnd.pytest-gherkinreports."


def essence(messages):
    stream = Stream([message for kind, message in messages if kind == "hook"])
    for kind, message in messages:
        if not stream.is_only_ours(kind, message):
            stream.counts[kind] += 1
            getattr(stream, kind)(message)
    unordered = {kind: sorted(found, key=repr) for kind, found in stream.unordered.items()}
    return {"counts": dict(stream.counts), "events": stream.events, **unordered}


def without(message, *keys):
    return {key: message[key] for key in sorted(message) if key not in keys}


def file_name(uri):
    return PurePosixPath(uri).name


def group(captured):
    return captured.get("value"), captured.get("start"), list(map(group, captured.get("children", ())))


class Stream:
    """Has a method for each type of message."""

    def __init__(self, hooks):
        self.counts = Counter()
        self.unordered = defaultdict(list)
        self.events = []  # what happened in the run, in order
        self.by_id = {}
        self.phase_steps = set()
        own = (hook for hook in hooks if hook["id"] not in PHASE_HOOKS)
        self.hook_lines = sorted(hook["sourceReference"]["location"]["line"] for hook in own)

    def is_only_ours(self, kind, message):
        if kind == "attachment":
            return message["mediaType"].startswith(VENDOR) and "testStepId" not in message
        return message.get("id") in PHASE_HOOKS or message.get("testStepId") in self.phase_steps

    def define(self, message, meaning, kind=None):
        assert message["id"] not in self.by_id, f"the id {message['id']} is used twice"
        self.by_id[message["id"]] = meaning
        if kind:
            self.unordered[kind].append(meaning)

    def references(self, message):
        return {key: self.by_id[message[key]] for key in sorted(message) if key.endswith("Id")}

    def meta(self, message):
        pass

    def source(self, message):
        self.unordered["sources"].append((file_name(message["uri"]), message["mediaType"], message["data"]))

    def gherkinDocument(self, message):
        def tree(node):
            if isinstance(node, list):
                return list(map(tree, node))
            if not isinstance(node, dict):
                return node
            if "id" in node:
                self.define(node, (name, node["location"]["line"], node.get("name") or node.get("text")))
            return {key: tree(value) for key, value in without(node, "id", "uri", "location").items()}

        name = file_name(message["uri"])
        self.unordered["documents"].append((name, tree(message)))

    def pickle(self, message):
        def nodes(part):
            return [self.by_id[each] for each in part["astNodeIds"]]

        for step in message["steps"]:
            self.define(step, (step["text"], step["type"], step.get("argument"), nodes(step)))
        steps = [self.by_id[step["id"]] for step in message["steps"]]
        tags = [(tag["name"], self.by_id[tag["astNodeId"]]) for tag in message["tags"]]
        self.define(message, (nodes(message), message["name"], message["language"], tags, steps), "pickles")

    def stepDefinition(self, message):
        self.define(message, without(message["pattern"]), "definitions")

    def hook(self, message):
        place = self.hook_lines.index(message["sourceReference"]["location"]["line"])
        self.define(message, (place, without(message, "id", "sourceReference")), "hooks")

    def parameterType(self, message):
        self.define(message, without(message, "id", "sourceReference"), "parameter types")

    def undefinedParameterType(self, message):
        self.unordered["undefined parameter types"].append(without(message))

    def testRunStarted(self, message):
        self.define(message, "the run")

    def testCase(self, message):
        self.phase_steps.update(
            step["id"] for step in message["testSteps"] if step.get("hookId") in PHASE_HOOKS
        )
        steps = [step for step in message["testSteps"] if step["id"] not in self.phase_steps]
        for step in steps:
            definitions = [self.by_id[each] for each in step.get("stepDefinitionIds", ())]
            arguments = [
                [(each.get("parameterTypeName"), group(each["group"])) for each in one["stepMatchArguments"]]
                for one in step.get("stepMatchArgumentsLists", ())
            ]
            self.define(step, (self.references(step), list(zip(definitions, arguments, strict=True))))
        self.define(message, (self.references(message), [self.by_id[step["id"]] for step in steps]), "cases")

    def testCaseStarted(self, message):
        case = self.by_id[message["testCaseId"]]
        self.define(message, (case[0]["pickleId"][:2], message["attempt"]))
        self.events.append(("case started", case, message["attempt"]))

    def testStepStarted(self, message):
        self.events.append(("step started", self.references(message)))

    def testStepFinished(self, message):
        self.events.append(("step finished", self.references(message), message["testStepResult"]["status"]))

    def testCaseFinished(self, message):
        self.events.append(("case finished", self.references(message), message["willBeRetried"]))

    def attachment(self, message):
        content = [message.get(key) for key in ("body", "contentEncoding", "mediaType", "fileName")]
        self.events.append(("attachment", self.references(message), content))

    def suggestion(self, message):
        self.events.append(("suggestion", self.references(message)))

    def testRunHookStarted(self, message):
        self.define(message, self.references(message))
        self.events.append(("run hook started", self.references(message)))

    def testRunHookFinished(self, message):
        self.events.append(("run hook finished", self.references(message), message["result"]["status"]))

    def testRunFinished(self, message):
        thrown = message.get("exception", {}).get("message")
        self.events.append(("run finished", self.references(message), message["success"], thrown))
