from tests.cases import Case

REASON = "It takes no numbers; test_dates_and_strings.py compares it with NumPy and datetime."
DATES = "(x * 1e9).astype('datetime64[s]')"
FIELDS = ["year", "month", "day", "hour", "minute", "second", "dayofyear", "weekday"]

CASES = [
    *(Case(name, not_drawn=REASON, at_scale=f"{DATES}.{name}") for name in FIELDS),
    Case("isnat", not_drawn=REASON, at_scale=f"isnat({DATES})", arguments="i.astype('m8[s]')"),
    Case("datetime_data", not_drawn=REASON, at_scale=None, arguments=None),
    Case(
        "datetime_as_string",
        not_drawn=REASON,
        at_scale=f"datetime_as_string({DATES}[::8]) < '1985'",
        arguments=None,
    ),
]
