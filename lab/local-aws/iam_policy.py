"""Evaluates IAM policies. moto's own evaluator reads every statement with a condition as a denial."""

import json
import re
from collections.abc import Iterable

# The keys that conditions and policy variables can name, in lower case.
Context = dict[str, str]


def is_allowed(documents: Iterable[str], action: str, resource: str, context: Context) -> bool:
    statements = [statement for document in documents for statement in as_list(json.loads(document)["Statement"])]
    effects = {statement["Effect"] for statement in statements if applies(statement, action, resource, context)}
    return effects == {"Allow"}


def applies(statement: dict, action: str, resource: str, context: Context) -> bool:
    def covers(element: str, test) -> bool:
        if element in statement:
            return any(map(test, as_list(statement[element])))
        return not any(map(test, as_list(statement[f"Not{element}"])))

    return (
        names_caller(statement, context)
        and covers("Action", lambda pattern: is_like(action.lower(), pattern.lower()))
        and covers("Resource", lambda pattern: is_like(resource, substitute(pattern, context)))
        and all(
            holds(operator, context.get(key.lower()), [substitute(str(value), context) for value in as_list(values)])
            for operator, tests in statement.get("Condition", {}).items()
            for key, values in tests.items()
        )
    )


def names_caller(statement: dict, context: Context) -> bool:
    if "NotPrincipal" in statement:
        raise NotImplementedError("Local AWS does not evaluate NotPrincipal")
    principal = statement.get("Principal", "*")
    names = [principal] if principal == "*" else as_list(principal.get("AWS", []))
    return "*" in names or context["aws:principalarn"] in names


def holds(operator: str, actual: str | None, wanted: list[str]) -> bool:
    if operator == "Null":
        return str(actual is None).lower() == wanted[0].lower()
    if operator == "Bool":
        return actual == wanted[0].lower()
    parts = re.fullmatch(r"(String|Arn)(Not)?(Equals|Like)(IfExists)?", operator)
    if not parts:
        raise NotImplementedError(f"Local AWS does not evaluate the condition {operator}")
    kind, negated, comparison, if_exists = parts.groups()
    if actual is None:
        return bool(negated or if_exists)
    is_exact = (kind, comparison) == ("String", "Equals")
    return any(actual == value if is_exact else is_like(actual, value) for value in wanted) != bool(negated)


def substitute(text: str, context: Context) -> str:
    return re.sub(r"\$\{([^}]+)\}", lambda variable: context.get(variable[1].lower(), variable[0]), text)


def is_like(text: str, pattern: str) -> bool:
    return re.fullmatch(re.escape(pattern).replace(r"\*", ".*").replace(r"\?", "."), text) is not None


def as_list(value) -> list:
    return value if isinstance(value, list) else [value]
