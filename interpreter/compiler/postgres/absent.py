"""PostgreSQL's functions that are not here, or not in every form. A call is refused by name.

Any other name that nothing defines gets PostgreSQL's own error, which a script may catch.
"""

import re

ABSENT_FUNCTIONS = re.compile(
    r"""pg_\w+ | has_\w+_privilege | \w+_description | txid_\w+ | lo_\w+ | inet_\w+ | ts_\w+
    | \w*to_tsquery | \w*to_tsvector | setweight | jsonb?_path_\w+ | \w*xml\w* | xpath\w*
    | \w+range | tsquery | jsonb_delete\w*
    | a?(?:sin|cos|tan|cot)[dh2]? | cbrt | degrees | radians | factorial | lcm | width_bucket
    | erfc?
    | scale | min_scale | trim_scale | setseed | random_normal | stddev\w* | var_\w+ | variance
    | corr | covar_\w+ | regr_\w+ | percentile_\w+ | mode | nth_value | bit_xor | bit_count
    | array_(?:fill|dims|sample|shuffle|sort|reverse) | trim_array
    | enum_(?:first|last|range)
    | to_(?:date|number|ascii|bin|oct|timestamp|char|reg\w+) | make_time | make_timestamptz
    | timeofday | timezone
    | current_time | current_query | date_(?:add|subtract) | regexp_(?:count|instr|substr|replace)
    | [gs]et_(?:bit|byte) | parse_ident | normalize | unistr | casefold | crc32c? | convert
    | jsonb_set_lax | jsonb?_\w*agg_\w+ | json_(?:scalar|serialize) | array_to_json | hash\w+
    | crypt | gen_salt | hmac | pgp_\w+ | uuid_\w+ | hstore\w* | dblink\w* | similarity""",
    re.VERBOSE,
)

# By name and number of arguments. PostgreSQL has these for types that are not here too, so it
# cannot choose among them if every argument is a quoted literal or NULL.
AMBIGUOUS_FOR_LITERALS = frozenset(
    {("?|", 2), ("&&", 2), ("age", 1), ("get_bit", 2), ("trunc", 1), ("unnest", 1)}
)
