# Shared by the samples. They delete what they create, so they use these settings alone.
set -eu
export QDESK_CONFIG="${SAMPLE_CONFIG:-$(dirname "$0")/config.yaml}"
export QDESK_CONTEXT=sample
prefix="${SAMPLE_PREFIX:-qdesk-sample}"
