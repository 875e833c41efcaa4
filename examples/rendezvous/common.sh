# Shared by the samples, which use these settings alone.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
export QDESK_CONFIG="$here/config.yaml"
export QDESK_CONTEXT=local
producers='producer pub-csv pub-cobol'
subscribers='sub-xml sub-csv sub-cobol sub-rvxml'
