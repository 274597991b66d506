from tests.cases import Case

CASES = [Case("default_rng", not_drawn="It is random.", at_scale="default_rng(1).normal(x)")]
