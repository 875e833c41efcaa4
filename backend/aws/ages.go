package aws

import (
	"context"
	"fmt"
	"slices"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"qdesk/backend"
)

const (
	oldestAgeMetric = "ApproximateAgeOfOldestMessage"
	// maxMetricQueries is the most that one GetMetricData takes. Their points fit on one page.
	maxMetricQueries = 500
	// agesLookBack covers CloudWatch's delay. An older point says nothing of the present.
	agesLookBack = 10 * time.Minute
)

// OldestAges implements [backend.AgeReader]. A dead letter's age counts from its move.
func (c *conn) OldestAges(ctx context.Context, queues []string) (map[string]time.Duration, error) {
	ages := map[string]time.Duration{}
	for batch := range slices.Chunk(queues, maxMetricQueries) {
		in := &cloudwatch.GetMetricDataInput{
			StartTime: new(c.Now().Add(-agesLookBack)), EndTime: new(c.Now().Add(backend.MetricPeriod)),
			ScanBy: types.ScanByTimestampDescending,
		}
		queueOfID := map[string]string{}
		for i, queue := range batch {
			name, err := c.canonicalName(ctx, queue)
			if err != nil {
				continue
			}
			id := fmt.Sprint("q", i)
			queueOfID[id] = queue
			in.MetricDataQueries = append(in.MetricDataQueries, metricQuery(id, name, oldestAgeMetric, "Maximum"))
		}
		out, err := do(ctx, c, reading("read the ages of", "queues"), c.cloudwatch.GetMetricData, in)
		if err != nil {
			return ages, namingPermission(err)
		}
		for _, result := range out.MetricDataResults {
			if queue, asked := queueOfID[sdk.ToString(result.Id)]; asked && len(result.Values) > 0 {
				ages[queue] = time.Duration(result.Values[0]) * time.Second
			}
		}
	}
	return ages, nil
}
