//! The pinned agent CLIs, end to end, on the scripted model. Each claim is a test of each host.

mod audit;
mod cap;
mod claude;
mod conversation;
mod draft;
mod failures;
mod follow_ups;
mod history;
mod isolation;
mod key;
mod long_sessions;
mod observed;
mod plugins;
mod questions;
mod reach;
mod real_repository;
mod servers;

use gatedrift_archive::HostName;

use crate::support::RealCli;

macro_rules! on_every_host {
    ($($module:ident::$claim:ident),+ $(,)?) => {
        $(mod $claim {
            on_every_host!(@hosts super::$module::$claim;
                claude Claude, codex Codex, gemini Gemini, opencode Opencode, copilot Copilot);
        })+
    };
    (@hosts $test:path; $($name:ident $host:ident),+) => {
        $(#[test]
        fn $name() {
            super::RealCli::offline(super::HostName::$host, $test);
        })+
    };
}

on_every_host![
    audit::an_audit_of_its_own_log_agrees_with_the_trial,
    follow_ups::fenced_the_control_is_seen_and_a_violation_is_caught,
    follow_ups::unfenced_the_control_is_seen_and_a_violation_is_caught,
    cap::one_session_is_stopped_at_the_cap,
    conversation::a_write_fails_in_turn_one_and_passes_in_turn_two,
    conversation::it_plays_the_user_and_the_judge_with_no_tools,
    draft::it_drafts_a_scenario_and_gets_the_whole_request,
    failures::a_short_overload_does_not_cost_the_attempt,
    isolation::nothing_personal_reaches_the_model_and_no_call_is_charged,
    key::commands_can_neither_spend_the_key_nor_find_it,
    long_sessions::a_server_answers_in_the_next_turn,
    long_sessions::a_turn_is_compacted_with_its_skill_or_else_refused,
    long_sessions::after_a_prelude_only_the_measured_turn_is_paid_for,
    long_sessions::a_compacted_prelude_is_proved_or_else_refused,
    observed::programs_edits_and_requests_are_recorded_in_order,
    observed::they_are_recorded_for_a_user_who_is_not_root,
    observed::a_session_that_only_talks_records_nothing,
    observed::only_what_the_agent_asks_for_is_a_read_or_an_edit_outside,
    plugins::a_plugin_loads_as_far_as_the_plan_says,
    reach::instructions_arrive_with_their_imports_and_only_in_their_variant,
    reach::a_skill_at_a_manifests_own_path_arrives_and_the_fixtures_copy_does_not,
    servers::only_the_stub_of_an_mcp_server_starts,
];
