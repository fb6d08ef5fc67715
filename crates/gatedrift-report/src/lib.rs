//! Terminal, Markdown, HTML, JUnit, JSON and CSV reports for gatedrift.
