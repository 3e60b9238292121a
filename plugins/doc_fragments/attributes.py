# Copyright (c) the cncloud.k8s maintainers
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
attributes:
  check_mode:
    description: Makes the same plan as a real run, and no write.
    support: full
"""

    DIFF = r"""
options: {}
attributes:
  diff_mode:
    description: Shows only what changes.
    support: full
"""
