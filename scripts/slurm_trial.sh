#!/usr/bin/env bash
# Start a private one-node Slurm, run a small study through it, and compare with a local run.
#
#   apt-get install slurmctld slurmd slurm-client munge iproute2
#   uv run --extra slurm scripts/slurm_trial.sh        (as root, on Linux)
set -euo pipefail

for program in slurmctld slurmd sbatch munged mungekey ip unshare voxmix; do
    command -v "$program" >/dev/null || { echo "$program is missing: see the top of $0." >&2; exit 1; }
done
# In namespaces of its own, the cluster can neither be reached nor disturb a real one.
[ "${1:-}" = --inside ] || exec unshare --net --mount "$0" --inside

trial="$(mktemp -d)"
daemons=()
trap 'kill "${daemons[@]}"; wait; rm -rf "$trial"' EXIT
chmod 755 "$trial"
mkdir -p "$trial"/{etc,state,spool} /etc/slurm
cd "$trial"
ip link set lo up
ip address add 127.0.0.2/8 dev lo # Names resolve only if there is an address besides 127.0.0.1.
mount --bind etc /etc/slurm       # Job steps ignore SLURM_CONF.

host="$(hostname -s)"
cat >etc/slurm.conf <<CONF
ClusterName=trial
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$trial/munge.socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0
StateSaveLocation=$trial/state
SlurmdSpoolDir=$trial/spool
SlurmctldPidFile=$trial/slurmctld.pid
SlurmdPidFile=$trial/slurmd.pid
NodeName=$host NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=4000
PartitionName=trial Nodes=$host Default=YES State=UP
CONF

mungekey --create --keyfile munge.key
munged --foreground --force --socket "$trial/munge.socket" --key-file "$trial/munge.key" \
    --pid-file "$trial/munge.pid" --seed-file "$trial/munge.seed" >munge.log 2>&1 &
daemons+=($!)
timeout 30 bash -c 'until [ -S munge.socket ]; do sleep 0.2; done'
slurmctld -D >slurmctld.log 2>&1 &
daemons+=($!)
slurmd -D >slurmd.log 2>&1 &
daemons+=($!)
timeout 60 bash -c 'until sinfo --noheader 2>/dev/null | grep -q idle; do sleep 1; done'

cat >study.yaml <<STUDY
corpus: {layout: demo, demo: {speakers: 8, enroll_utterances: 8, test_utterances: 6}}
mixtures: [8]
systems: [ML, FUZZY-MAP]
batch: {speakers: 4}
STUDY
voxmix run --cores all --configfile study.yaml --config name=local --quiet all
# This Slurm keeps no accounts, so sacct would wait for ever.
voxmix run --profile slurm --configfile study.yaml --config name=cluster \
    --slurm-status-command squeue --slurm-no-account \
    --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 1

for table in decisions priors error_rates; do
    cmp "results/local/tables/$table.csv" "results/cluster/tables/$table.csv"
done
echo "Slurm ran $(grep -c 'submit_batch_job: JobId' slurmctld.log) jobs, and its tables equal the local run's."
