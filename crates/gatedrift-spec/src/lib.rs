//! Scenario, matrix and rubric files for gatedrift.
