"""Machines that were bought and joined in Kingsoft's console, and groups that declare them."""

from .samples import BUY

DRIVER = "12.0_525.105.17"
# As the console's machines are.
FLEET = BUY | {"subnet_id": "subnet-sandbox", "charge_type": "monthly", "purchase_time": 12}
FLEET |= {"gpu_image_driver_id": DRIVER, "drain": False}


def buy_in_console(cloud, *names, model="GPU-I", **more):
    for name in names:
        cloud.tamper(epc_host=name, model=model, **more)
    return list(names)


def join_in_console(cloud, count):
    return buy_in_console(cloud, *(f"gpu-{number}" for number in range(1, count + 1)), joins="demo")


def in_cluster(cloud):
    return sorted(node["InstanceId"] for node in cloud.kingsoft.nodes.values())


def forgetful(cloud):
    """Each task gets an empty state folder."""
    run = cloud.run

    def run_elsewhere(*arguments, **options):
        cloud.move_to_another_controller()
        return run(*arguments, **options)

    cloud.run = run_elsewhere
    return cloud
