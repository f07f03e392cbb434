"""Valid Bash that its grammar rejects."""

from ..grammars.gaps import Gap, bridged
from ..positions import blank, word

_GAPS: tuple[Gap, ...] = (
    # A backslash that continues into nothing; `for x do`; `IFS=, a=...`; operators in `${...}`;
    # patterns in `[[ ... ]]`.
    (rb" (\\)\n(?=\n|\Z)", blank),
    (rb"\bfor \w++( )do\b", lambda _: b";"),
    (rb"(IFS=\S{0,9}) (?=\w++\+?=)", blank),
    (rb"\$\{\w++([:/%#^,](?:[^{}\\\"'`\n]|\\.|'[^'\n]*+'|\"[^\"\n]*+\")*+)\}", word),
    (rb"\[\[ ((?:[^][{}\n\"'#]|\{\w++\}|\"[^\"\n]*+\"|'[^'\n]*+'){1,200}) \]\]", word),
)


def bridge(source: bytes) -> bytes:
    return bridged(source, _GAPS)
