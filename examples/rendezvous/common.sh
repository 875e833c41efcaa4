# Shared by the samples, which use these settings alone.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
export QDESK_CONFIG="$here/config.yaml"
export QDESK_CONTEXT=local
subscribers='sub-xml sub-csv sub-fixed sub-rvxml'
