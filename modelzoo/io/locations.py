"""Message templates for a position in a file. `where` is the file's name."""

from modelzoo.i18n import Message

LINE = Message("location.line", "{where}, line {line}")
LINE_RANGE = Message("location.line_range", "{where}, lines {first} to {last}")
JSON_ITEM = Message("location.json_item", "{where}, line {line}, item {item}")
JUDGMENT = Message("location.judgment", "{where}, judgment {number}")
SHEET = Message("location.sheet", "{where}, sheet {sheet}")
SHEET_ROW = Message("location.sheet_row", "{where}, sheet {sheet}, row {row}")
