"""The names by which RAISE and EXCEPTION know SQLSTATEs, from PostgreSQL's table of error codes."""

import re

from dialogsql.engine.errors import UNNUMBERED, SqlError

_WRITTEN = """
09000=triggered_action_exception 0A000=feature_not_supported 0LP01=invalid_grant_operation
08000=connection_exception 08006=connection_failure 20000=case_not_found
21000=cardinality_violation 22000=data_exception 22001=string_data_right_truncation
22003=numeric_value_out_of_range 22004=null_value_not_allowed 22005=error_in_assignment
22007=invalid_datetime_format 22008=datetime_field_overflow 22011=substring_error
22012=division_by_zero 22015=interval_field_overflow 22018=invalid_character_value_for_cast
22021=character_not_in_repertoire 22023=invalid_parameter_value 22026=string_data_length_mismatch
2200H=sequence_generator_limit_exceeded 2201B=invalid_regular_expression
2202E=array_subscript_error 22032=invalid_json_text 22P02=invalid_text_representation
22P05=untranslatable_character 23000=integrity_constraint_violation 23001=restrict_violation
23502=not_null_violation 23503=foreign_key_violation 23505=unique_violation 23514=check_violation
23P01=exclusion_violation 24000=invalid_cursor_state 25000=invalid_transaction_state
25001=active_sql_transaction 25006=read_only_sql_transaction 25P01=no_active_sql_transaction
25P02=in_failed_sql_transaction 27000=triggered_data_change_violation
28000=invalid_authorization_specification 28P01=invalid_password
2BP01=dependent_objects_still_exist 2D000=invalid_transaction_termination
2F000=sql_routine_exception 2F005=function_executed_no_return_statement
38000=external_routine_exception 39P01=trigger_protocol_violated 3D000=invalid_catalog_name
3F000=invalid_schema_name 40000=transaction_rollback 40001=serialization_failure
40P01=deadlock_detected 42000=syntax_error_or_access_rule_violation 42501=insufficient_privilege
42601=syntax_error 42602=invalid_name 42622=name_too_long 42701=duplicate_column
42702=ambiguous_column 42703=undefined_column 42704=undefined_object 42710=duplicate_object
42712=duplicate_alias 42723=duplicate_function 42725=ambiguous_function 42803=grouping_error
42804=datatype_mismatch 42809=wrong_object_type 42830=invalid_foreign_key 42846=cannot_coerce
42883=undefined_function 428C9=generated_always 42P01=undefined_table 42P02=undefined_parameter
42P04=duplicate_database 42P06=duplicate_schema 42P07=duplicate_table
42P10=invalid_column_reference 42P13=invalid_function_definition 42P16=invalid_table_definition
42P17=invalid_object_definition 44000=with_check_option_violation 53000=insufficient_resources
53100=disk_full 53200=out_of_memory 53300=too_many_connections 53400=configuration_limit_exceeded
54000=program_limit_exceeded 54001=statement_too_complex 54023=too_many_arguments
55000=object_not_in_prerequisite_state 55006=object_in_use 55P03=lock_not_available
57000=operator_intervention 57014=query_canceled 57P01=admin_shutdown 58000=system_error
58030=io_error 58P01=undefined_file P0000=plpgsql_error P0001=raise_exception P0002=no_data_found
P0003=too_many_rows P0004=assert_failure XX000=internal_error XX001=data_corrupted
"""
_SQLSTATES = {each[6:]: each[:5] for each in _WRITTEN.split()}
_NOT_AMONG_OTHERS = ("57014", "P0004")


def sqlstate_of(condition: str) -> str:
    if re.fullmatch("[0-9A-Z]{5}", condition):
        return condition
    if condition.lower() not in _SQLSTATES:
        message = f'unrecognized exception condition "{condition}"'
        hint = "Only the common names are known here. Give its five-character SQLSTATE."
        raise SqlError(UNNUMBERED, message, sqlstate="42704", hint=hint)
    return _SQLSTATES[condition.lower()]


def is_caught_by(sqlstate: str, condition: str) -> bool:
    """A code that ends in 000 stands for its whole class."""
    if condition == "others":
        return sqlstate not in _NOT_AMONG_OTHERS
    wanted = sqlstate_of(condition)
    return wanted in (sqlstate, sqlstate[:2] + "000")
