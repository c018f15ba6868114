"""Pages of kernels and runs, as text."""

import textwrap

NOTHING = 'extern "C" __global__ void nothing() {}'


def _directive(head, body, options):
    lines = [f":{name.replace('_', '-')}: {value}" for name, value in options.items()]
    text = "\n".join([*lines, "", textwrap.dedent(body).strip("\n")])
    return f".. {head}\n{textwrap.indent(text, '   ')}\n\n"


def kernel(name, body=NOTHING, language="cuda", **options):
    return _directive(f"kernel:: {language}", body, {"name": name, **options})


def run(name, body="check([1], [1])", kernels="", **options):
    return _directive(f"kernel-run:: {kernels}".strip(), body, {"name": name, **options})


def page(*parts, title="Page"):
    return f":orphan:\n\n{title}\n{'=' * len(title)}\n\n{''.join(parts)}"
