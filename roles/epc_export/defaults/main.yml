---
epc_export_force: false
epc_export_kubeconfig: "{{ epc_kubeconfig | default(none) }}"
epc_export_region: "{{ epc_region | default(none) }}"
epc_export_show_scripts: false
