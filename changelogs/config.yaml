---
title: cncloud.k8s
changes_file: changelog.yaml
changes_format: combined
keep_fragments: false
notesdir: fragments
new_plugins_after_name: removed_features
prelude_section_name: release_summary
prelude_section_title: Release Summary
trivial_section_name: trivial
sanitize_changelog: true
use_fqcn: true
add_plugin_period: true
changelog_nice_yaml: true
output:
  - file: CHANGELOG.rst
    format: rst
sections:
  - [major_changes, Major Changes]
  - [minor_changes, Minor Changes]
  - [breaking_changes, Breaking Changes / Porting Guide]
  - [deprecated_features, Deprecated Features]
  - [removed_features, Removed Features (previously deprecated)]
  - [security_fixes, Security Fixes]
  - [bugfixes, Bugfixes]
  - [known_issues, Known Issues]
