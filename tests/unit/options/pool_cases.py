"""A case for every option and sub-option of a node pool."""

from support.leaves import REFUSED, UNVERIFIED, Case
from support.samples import MACHINES, PASSWORD

# Each of these has a test of its own.
POOL_ELSEWHERE = (
    "name",
    "id",
    "purge_labels",
    "purge_taints",
    "purge_tags",
    "zone_ids",
    "update_nodes",
    "update_password",
    "initial_size",
    "resend",
    "roll_nodes",
    "rollout",
    "rolling_policy",
    "auto_mode",
)


def machines(option, first, second, **more):
    return Case(option, first, second, f"scaling_group.{option}", **more)


def kubernetes(option, first, second, **more):
    return Case(option, first, second, f"kubernetes_config.{option}", **more)


def disk(option, first, second, **more):
    beside = {"data_disks": [{"category": "cloud_essd", "size": 100} | more.pop("beside", {})]}
    wire = f"scaling_group.data_disks[].{more.pop('key', option)}"
    return Case(f"data_disks[].{option}", first, second, wire, beside=beside, **more)


def pattern(option, first, second, **more):
    beside = MACHINES | {"instance_patterns": [{"instance_family_level": "EnterpriseLevel"}]}
    return machines(f"instance_patterns[].{option}", first, second, beside=beside, **more)


def kubelet(option, key, first, second, **beside):
    wire = f"node_config.kubelet_configuration.{key}"
    return Case(f"kubelet_configuration.{option}", first, second, wire, beside={"kubelet_configuration": beside})


def containerd(option, key, first, second):
    wire = f"containerd_config.{key}"
    return Case(f"containerd_config.{option}", first, second, wire, call="ModifyNodePoolNodeConfig")


def hugepage(option, key, first, second):
    return Case(f"os_config.hugepage.{option}", first, second, f"node_config.node_os_config.hugepage.{key}")


def scaling(option, first, second):
    beside = {"auto_scaling": {"enable": True, "max_instances": 5}}
    return Case(f"auto_scaling.{option}", first, second, f"auto_scaling.{option}", beside=beside)


def managed(option, first, second, **more):
    return Case(
        f"management.{option}", first, second, f"management.{option}", beside={"management": {"enable": True}}, **more
    )


PREPAID = {"instance_charge_type": "PrePaid", "period": 1}
BID = {"instance_types": ["ecs.a", "ecs.b"], "spot_price_limit": [{"instance_type": "ecs.a", "price_limit": "0.5"}]}
TAINT = {"taints": [{"key": "k"}]}
PAIR = [{"key": "k", "value": "v"}]
AUTO_PL = {"system_disk_category": "cloud_auto"}
ENCRYPTED = {"system_disk_encrypted": True}
SOFT = {"eviction_soft": {"memory.available": "1Gi"}, "eviction_soft_grace_period": {"memory.available": "1m"}}
HARD = {"imagefs.available": "15%", "memory.available": "5%", "nodefs.available": "10%", "nodefs.inodesFree": "5%"}
NUMA = [{"numa_node": 0, "limits": {"memory": "1Gi"}}]
POOL_CASES = [
    Case("resource_group_id", "rg-1", "rg-2", "nodepool_info.resource_group_id"),
    Case("tee_enable", True, False, "tee_config.tee_enable", change=REFUSED),
    machines("desired_size", 2, 3, exported=None),
    machines("instance_types", ["ecs.a", "ecs.b"], ["ecs.c"]),
    machines("vswitch_ids", ["vsw-1"], ["vsw-1", "vsw-2"]),
    machines("multi_az_policy", "BALANCE", "COST_OPTIMIZED"),
    machines("scaling_policy", "recycle", "release"),
    machines("image_id", "m-1", "m-2"),
    machines("image_type", "ContainerOS", "AliyunLinux3"),
    machines("platform", "CentOS", "AliyunLinux", exported=None),
    machines("system_disk_category", "cloud_ssd", "cloud_auto"),
    machines("system_disk_size", 60, 80),
    machines("system_disk_performance_level", "PL0", "PL2"),
    disk("category", "cloud_ssd", "cloud_essd"),
    disk("size", 200, 300),
    disk("encrypted", True, False, sent="true"),
    disk("performance_level", "PL2", "PL1"),
    disk("auto_snapshot_policy_id", "sp-1", "sp-2"),
    machines("private_pool_options.match_criteria", "Open", "None"),
    machines(
        "private_pool_options.id", "eap-1", "eap-2", beside={"private_pool_options": {"match_criteria": "Target"}}
    ),
    machines("ram_role_name", "nodes", "others", change=REFUSED),
    machines("key_pair", "ops", "dev"),
    machines("login_password", PASSWORD, PASSWORD + "2", change=UNVERIFIED, exported=None),
    machines("security_group_ids", ["sg-1", "sg-2"], ["sg-3"], change=REFUSED),
    machines("security_group_id", "sg-1", "sg-2", change=REFUSED, exported=None),
    machines("rds_instances", ["rm-1"], []),
    machines("internet_charge_type", "PayByTraffic", "PayByBandwidth"),
    machines("internet_max_bandwidth_out", 5, 0),
    machines("instance_charge_type", "PostPaid", "PrePaid", beside={"period": 1}),
    machines("period", 2, 12, beside=PREPAID),
    machines("period_unit", "Week", "Month", beside=PREPAID),
    machines("auto_renew", True, False, beside=PREPAID),
    machines("auto_renew_period", 3, 6, beside=PREPAID),
    machines("spot_strategy", "SpotAsPriceGo", "NoSpot"),
    machines("spot_price_limit[].instance_type", "ecs.a", "ecs.b", beside=BID),
    machines("spot_price_limit[].price_limit", "0.60", "0.7", beside=BID),
    machines("spot_instance_pools", 2, 3),
    machines("spot_instance_remedy", True, False),
    machines("compensate_with_on_demand", True, False),
    machines("on_demand_base_capacity", 1, 0),
    machines("on_demand_percentage_above_base_capacity", 20, 50),
    machines("tags", {"k": "v"}, {"k": "w"}, sent=PAIR),
    kubernetes("runtime", "docker", "containerd"),
    kubernetes("runtime_version", "1.6.20", "1.6.28"),
    kubernetes("cpu_policy", "static", "none"),
    kubernetes("cms_enabled", True, False),
    kubernetes("unschedulable", True, False),
    kubernetes("user_data", "hi", "", sent="aGk="),
    kubernetes("node_name_mode", "customized,a,ip,b", "customized,c,ip,d", change=REFUSED),
    kubernetes("labels", {"k": "v"}, {"l": "w"}, sent=PAIR),
    kubernetes("taints[].key", "k", "l"),
    kubernetes("taints[].value", "v", "w", beside=TAINT),
    kubernetes("taints[].effect", "NoExecute", "NoSchedule", beside=TAINT),
    scaling("enable", True, False),
    scaling("min_instances", 1, 0),
    scaling("max_instances", 4, 6),
    scaling("type", "gpu", "spot"),
    scaling("is_bond_eip", True, False),
    scaling("eip_bandwidth", 5, 10),
    scaling("eip_internet_charge_type", "PayByTraffic", "PayByBandwidth"),
    managed("enable", True, False),
    managed("auto_repair", False, True),
    managed("auto_upgrade", False, True),
    managed("upgrade_config.auto_upgrade", False, True, exported=None),
    managed("upgrade_config.surge", 2, 0),
    managed("upgrade_config.surge_percentage", 20, 30),
    managed("upgrade_config.max_unavailable", 2, 3),
    managed("auto_repair_policy.restart_node", False, True),
    managed("auto_repair_policy.approval_required", True, False),
    managed("auto_fault_diagnosis", True, False),
    managed("auto_upgrade_policy.auto_upgrade_kubelet", False, True),
    managed("auto_upgrade_policy.auto_upgrade_runtime", False, True),
    managed("auto_upgrade_policy.auto_upgrade_os", True, False),
    managed("auto_vul_fix", False, True),
    managed("auto_vul_fix_policy.restart_node", False, True),
    managed("auto_vul_fix_policy.vul_level", ["asap", "later"], ["nntf"], sent="asap,later"),
    managed("auto_vul_fix_policy.exclude_packages", "kernel,glibc", "kernel"),
    Case("type", "lingjun", "ess", "nodepool_info.type", change=REFUSED),
    Case("eflo_node_group.cluster_id", "i11", "i12", "eflo_node_group.cluster_id", change=REFUSED),
    Case("eflo_node_group.group_id", "i21", "i22", "eflo_node_group.group_id", change=REFUSED),
    Case("deployment_set_id", "ds-1", "ds-2", "scaling_group.deploymentset_id"),
    machines("security_hardening_os", True, False, change=REFUSED),
    machines("soc_enabled", True, False, change=REFUSED),
    machines("login_as_non_root", True, False, change=REFUSED),
    machines("instance_metadata_options.http_tokens", "required", "optional", change=REFUSED),
    machines("system_disk_categories", ["cloud_auto", "cloud_essd"], ["cloud_essd", "cloud_ssd"]),
    machines("system_disk_provisioned_iops", 1000, 0, beside=AUTO_PL),
    machines("system_disk_bursting_enabled", True, False, beside=AUTO_PL),
    machines("system_disk_encrypted", True, False),
    Case("system_disk_kms_key", "key-1", "key-2", "scaling_group.system_disk_kms_key_id", beside=ENCRYPTED),
    machines("system_disk_encrypt_algorithm", "aes-256", "sm4-128", beside=ENCRYPTED),
    machines("system_disk_snapshot_policy_id", "sp-1", "sp-2"),
    disk("name", "logs", "cache", key="disk_name"),
    disk("kms_key_id", "key-1", "key-2", beside={"encrypted": True}),
    disk("provisioned_iops", 1000, 0, beside={"category": "cloud_auto"}),
    disk("bursting_enabled", True, False, beside={"category": "cloud_auto"}),
    disk("snapshot_id", "s-1", "s-2"),
    disk("device", "/dev/xvdb", "/dev/xvdc"),
    disk("auto_format", True, False),
    disk("file_system", "xfs", "ext4", beside={"auto_format": True}),
    disk("mount_target", "/var/lib/kubelet,/var/lib/containerd", "/data", beside={"auto_format": True}),
    pattern("instance_family_level", "EntryLevel", "EnterpriseLevel"),
    pattern("cores", 4, 0),
    pattern("min_cpu_cores", 2, 4),
    pattern("max_cpu_cores", 16, 32),
    pattern("memory", 0.5, 0),
    pattern("min_memory_size", 8.0, 16),
    pattern("max_memory_size", 64.0, 128),
    pattern("cpu_architectures", ["X86"], ["ARM"]),
    pattern("instance_categories", ["General-purpose", "Big data"], []),
    pattern("instance_type_families", ["ecs.g7"], ["ecs.g8i"]),
    pattern("excluded_instance_types", ["ecs.c6.*"], ["ecs.c7.*"]),
    kubernetes("pre_user_data", "hi", "", sent="aGk="),
    kubelet("max_pods", "maxPods", 64, 110),
    kubelet("pod_pids_limit", "podPidsLimit", 4096, -1),
    kubelet("kube_reserved", "kubeReserved", {"cpu": "500m", "memory": "1Gi"}, {"cpu": "1"}),
    kubelet("system_reserved", "systemReserved", {"memory": "1Gi"}, {}),
    kubelet("reserved_memory[].numa_node", "reservedMemory[].numaNode", 0, 1, reserved_memory=NUMA),
    kubelet("reserved_memory[].limits", "reservedMemory[].limits", {"memory": "2Gi"}, {"memory": "3Gi"}),
    kubelet("eviction_hard", "evictionHard", HARD, {"nodefs.available": "20%"}),
    kubelet("eviction_soft", "evictionSoft", {"memory.available": "2Gi"}, {"memory.available": "3Gi"}, **SOFT),
    kubelet(
        "eviction_soft_grace_period",
        "evictionSoftGracePeriod",
        {"memory.available": "1m30s"},
        {"memory.available": "2m"},
        **SOFT,
    ),
    kubelet("cpu_manager_policy", "cpuManagerPolicy", "static", "none"),
    kubelet("memory_manager_policy", "memoryManagerPolicy", "Static", "None", reserved_memory=NUMA),
    kubelet("topology_manager_policy", "topologyManagerPolicy", "restricted", "best-effort"),
    kubelet("cpu_cfs_quota", "cpuCFSQuota", False, True),
    kubelet(
        "cpu_cfs_quota_period", "cpuCFSQuotaPeriod", "50ms", "100ms", feature_gates={"CustomCPUCFSQuotaPeriod": True}
    ),
    kubelet("kube_api_qps", "kubeAPIQPS", 20, 50),
    kubelet("kube_api_burst", "kubeAPIBurst", 40, 100),
    kubelet("event_record_qps", "eventRecordQPS", 0, 50),
    kubelet("event_burst", "eventBurst", 40, 100),
    kubelet("registry_pull_qps", "registryPullQPS", 0, 10),
    kubelet("registry_burst", "registryBurst", 20, 30),
    kubelet("serialize_image_pulls", "serializeImagePulls", False, True),
    kubelet("image_gc_high_threshold_percent", "imageGCHighThresholdPercent", 90, 95),
    kubelet("image_gc_low_threshold_percent", "imageGCLowThresholdPercent", 60, 70),
    kubelet("container_log_max_size", "containerLogMaxSize", "50Mi", "1Gi"),
    kubelet("container_log_max_files", "containerLogMaxFiles", 2, 5),
    kubelet("container_log_max_workers", "containerLogMaxWorkers", 2, 3),
    kubelet("container_log_monitor_interval", "containerLogMonitorInterval", "5s", "10s"),
    kubelet("cluster_dns", "clusterDNS", ["169.254.20.10", "172.21.0.10"], ["172.21.0.10", "169.254.20.10"]),
    kubelet("allowed_unsafe_sysctls", "allowedUnsafeSysctls", ["net.*"], []),
    kubelet("feature_gates", "featureGates", {"GracefulNodeShutdown": False}, {"GracefulNodeShutdown": True}),
    kubelet("read_only_port", "readOnlyPort", 0, 10255),
    kubelet(
        "server_tls_bootstrap",
        "serverTLSBootstrap",
        True,
        False,
        feature_gates={"RotateKubeletServerCertificate": True},
    ),
    kubelet("tracing.endpoint", "tracing.endpoint", "localhost:4317", "collector:4317"),
    kubelet("tracing.sampling_rate_per_million", "tracing.samplingRatePerMillion", 0, 100),
    containerd("registry_mirrors", "registryMirrors", ["docker.io=https://a.example,https://b.example"], []),
    containerd("insecure_registries", "insecureRegistries", ["registry.example:5000"], ["other.example"]),
    containerd("max_concurrent_downloads", "maxConcurrentDownloads", 5, 10),
    containerd("ignore_image_defined_volume", "ignoreImageDefinedVolume", False, True),
    containerd("limit_core", "limitCore", 0, 2**53 - 1),
    containerd("limit_no_file", "limitNoFile", 1024, 65536),
    containerd("limit_mem_lock", "limitMemLock", 65536, 131072),
    Case(
        "os_config.sysctl", {"fs.file-max": "2097152"}, {"kernel.pid_max": 65536}, "node_config.node_os_config.sysctl"
    ),
    hugepage("transparent_enabled", "transparentEnabled", "never", "madvise"),
    hugepage("transparent_defrag", "transparentDefrag", "defer+madvise", "never"),
    hugepage("khugepaged_defrag", "khugepagedDefrag", 0, 1),
    hugepage("khugepaged_pages_to_scan", "khugepagedPagesToScan", 4096, 8192),
    hugepage("khugepaged_scan_sleep_millisecs", "khugepagedScanSleepMillisecs", 10000, 0),
    hugepage("khugepaged_alloc_sleep_millisecs", "khugepagedAllocSleepMillisecs", 60000, 0),
]
