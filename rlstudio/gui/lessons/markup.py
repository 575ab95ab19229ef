"""A lesson's text as Qt's rich text: paragraphs, lists, **bold**, *italics* and TeX between `$`.

Everything else is escaped, so a lesson can show no image and hold no link.
"""

import html
import re
import unicodedata
from collections.abc import Iterator

_MATHS = re.compile(r"(?<!\\)\$(?!\s)((?:[^$\\]|\\.)+?)(?<!\s)\$(?!\d)")
_DISPLAY = re.compile(r"\$\$(.+?)\$\$", re.DOTALL)
_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|\d+(?:\.\d+)?|\S")
_DEEPEST = 12
_SHORT = 10
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi "
    "chi psi omega"
)
_LETTERS = {
    f"\\{name if case == 'SMALL' else name.title()}": unicodedata.lookup(
        f"GREEK {case} LETTER {name.replace('lambda', 'lamda')}"
    )
    for name in _GREEK.split()
    for case in ("SMALL", "CAPITAL")
}
_BETWEEN = {
    "=": "=", "<": "&lt;", ">": "&gt;", "+": "+", "-": "−", r"\leftarrow": "←", r"\gets": "←",
    r"\to": "→", r"\rightarrow": "→", r"\times": "×", r"\cdot": "·", r"\approx": "≈", r"\le": "≤",
    r"\leq": "≤", r"\ge": "≥", r"\geq": "≥", r"\ne": "≠", r"\neq": "≠", r"\in": "∈", r"\sim": "∼",
    r"\pm": "±", r"\mid": "|",
}  # fmt: skip
_SIGNS = {
    r"\infty": "∞", r"\partial": "∂", r"\nabla": "∇", r"\dots": "…", r"\ldots": "…", r"\sqrt": "√",
    r"\quad": "&nbsp;" * 4, r"\qquad": "&nbsp;" * 8 + " ", r"\,": "&#8239;", ",": ",&nbsp;",
    r"\left": "", r"\right": "", r"\{": "{", r"\}": "}", r"\%": "%", "'": "′", "*": "&#42;",
    "|": "&#8202;|&#8202;",
}  # fmt: skip
_OPERATORS = {r"\sum": "<big>Σ</big>", r"\prod": "<big>Π</big>"} | {
    f"\\{name}": name for name in ("max", "min", "argmax", "tanh", "exp", "log", "ln", "lim", "Pr")
}


def rich(text: str) -> str:
    blocks = []
    for at, piece in enumerate(_DISPLAY.split(text)):
        if at % 2:
            blocks.append(f'<p align="center"><big>{maths(piece)}</big></p>')
        else:
            blocks += [_block(part) for part in re.split(r"\n\s*\n", piece.strip()) if part]
    return "".join(blocks) or "<p></p>"


def inline(text: str) -> str:
    """One line, with no paragraph around it."""
    formulas: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        formula = maths(found[1])
        # A short formula stays on one line; a long one must be free to wrap.
        formulas.append(
            formula.replace(" ", "&nbsp;")
            if len(_TOKEN.findall(found[1])) <= _SHORT and "<span" not in formula
            else formula
        )
        return "\0"

    marked = html.escape(_MATHS.sub(set_aside, text.replace("\0", "")), quote=False)
    marked = re.sub(
        r"\*\*([^*]+)\*\*", r'<span style="font-weight: 600">\1</span>', marked.replace("\\$", "$")
    )
    marked = re.sub(r"(?<!\w)\*(?!\s)([^*]+)(?<!\s)\*", r"<i>\1</i>", marked)
    waiting = iter(formulas)
    return re.sub("\0", lambda _: next(waiting), marked)


def spoken(text: str) -> str:
    """For screen readers."""
    return html.unescape(re.sub("<[^>]*>", "", inline(text)))


def maths(tex: str) -> str:
    return _sequence(iter(_TOKEN.findall(tex.replace("\\ ", "\\,"))), 0, "&nbsp;")


def _block(text: str) -> str:
    first, *items = re.split(r"(?m)^[-•] +", text)
    opening = f"<p>{inline(first)}</p>" if first.strip() else ""
    rows = "".join(f"<tr><td>•&nbsp;&nbsp;</td><td>{inline(item)}</td></tr>" for item in items)
    return opening + (f'<table cellspacing="2">{rows}</table>' if items else "")


def _sequence(tokens: Iterator[str], depth: int, space: str) -> str:
    """Up to the closing brace. `space` goes around a sign that stands between two things."""
    made, previous = "", "("
    for token in tokens:
        if token == "}" and depth:
            break
        if token in ("_", "^"):
            tag = "sub" if token == "_" else "sup"
            made += f"<{tag}>{_atom(next(tokens, ''), tokens, depth + 1, '')}</{tag}>"
            continue
        if token in _BETWEEN and previous not in (*_BETWEEN, "(", "[", ","):
            made += space + _BETWEEN[token] + (" " if space else "")
        else:
            is_apart = (previous in _OPERATORS and token != "(") or (
                token in _OPERATORS and previous not in (*_BETWEEN, "(", "[")
            )
            made += "&#8239;" * is_apart + _atom(token, tokens, depth, space)
        previous = token
    return made


def _atom(token: str, tokens: Iterator[str], depth: int, space: str) -> str:
    def argument() -> str:
        return _atom(next(tokens, ""), tokens, depth + 1, space)

    if depth > _DEEPEST:
        return html.escape(token)
    if token == "{":
        return _sequence(tokens, depth + 1, space)
    if token == r"\frac":
        parts = argument(), argument()
        return "/".join(f"({part})" if "&nbsp;" in part else part for part in parts) + "&#8239;"
    if token in (r"\bar", r"\overline"):
        return f'<span style="text-decoration: overline">{argument()}</span>'
    if token == r"\hat":
        return argument() + "\N{COMBINING CIRCUMFLEX ACCENT}"
    if token in (r"\mathrm", r"\text", r"\mathbb", r"\mathbf"):
        return re.sub("</?i>", "", argument())
    if token in _LETTERS or token.isalpha():
        return f"<i>{_LETTERS.get(token, token)}</i>"
    return (_OPERATORS | _SIGNS | _BETWEEN).get(token, html.escape(token))
