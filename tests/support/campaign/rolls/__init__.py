"""The campaign of rolls: a pool or group is built, edited and rolled, in trouble and then in peace.

pool      an ACK pool: what is declared, what the sandbox holds of it, and what others do to it
group     the same, for a group of Kingsoft's bare metal
pace      what `rollout` allows, as the manual states it
judge     the invariants
causes    why a run without faults may be red, how the sandbox shows that, and what ends it
sequence  plays one seed
"""
