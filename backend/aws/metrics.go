package aws

import (
	"context"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"qdesk/backend"
)

// queueMetrics says where each measure comes from. CloudWatch's value is divided by per.
var queueMetrics = []struct {
	measure         backend.Measure
	name, statistic string
	per             float64
}{
	{backend.OldestAge, oldestAgeMetric, "Maximum", 1},
	{backend.SendRate, "NumberOfMessagesSent", "Sum", backend.MetricPeriod.Seconds()},
	{backend.DeleteRate, "NumberOfMessagesDeleted", "Sum", backend.MetricPeriod.Seconds()},
}

// QueueMetrics makes one request, whose single page holds weeks of points.
func (c *conn) QueueMetrics(ctx context.Context, queue string, from, to time.Time) ([]backend.Metric, error) {
	name, err := c.canonicalName(ctx, queue)
	if err != nil {
		return nil, err
	}
	// The caller's times are this machine's, and CloudWatch's are the service's.
	ahead := time.Until(c.Now()).Round(backend.MetricPeriod)
	in := &cloudwatch.GetMetricDataInput{
		StartTime: new(from.Add(ahead)), EndTime: new(to.Add(ahead)), ScanBy: types.ScanByTimestampAscending,
	}
	for _, source := range queueMetrics {
		in.MetricDataQueries = append(in.MetricDataQueries,
			metricQuery(string(source.measure), name, source.name, source.statistic))
	}
	out, err := do(ctx, c, reading("read the CloudWatch metrics of", queue), c.cloudwatch.GetMetricData, in)
	if err != nil {
		return nil, namingPermission(err)
	}
	metrics := make([]backend.Metric, len(queueMetrics))
	for i, source := range queueMetrics {
		metrics[i].Measure = source.measure
		for _, result := range out.MetricDataResults {
			if sdk.ToString(result.Id) != string(source.measure) {
				continue
			}
			if result.StatusCode == types.StatusCodeForbidden {
				return nil, errNoMetricPermission()
			}
			for j := range min(len(result.Timestamps), len(result.Values)) {
				point := backend.Point{At: result.Timestamps[j].Add(-ahead), Value: result.Values[j] / source.per}
				metrics[i].Points = append(metrics[i].Points, point)
			}
		}
	}
	return metrics, nil
}

// metricQuery asks about a queue by its canonical name.
func metricQuery(id, queue, metric, statistic string) types.MetricDataQuery {
	return types.MetricDataQuery{
		Id: &id,
		// Without an account, CloudWatch answers for our own queue of that name.
		AccountId: optional(accountOf(queue)),
		MetricStat: &types.MetricStat{
			Period: sdk.Int32(int32(backend.MetricPeriod.Seconds())), Stat: &statistic,
			Metric: &types.Metric{
				Namespace: sdk.String("AWS/SQS"), MetricName: &metric,
				Dimensions: []types.Dimension{{Name: sdk.String("QueueName"), Value: sdk.String(bareName(queue))}},
			},
		},
	}
}

// namingPermission leaves alone a refusal that a new login would mend.
func namingPermission(err error) error {
	if missingPermission(err) == "" {
		return err
	}
	return errNoMetricPermission().WithVendorCode(backend.Describe(err).VendorCode)
}

func errNoMetricPermission() *backend.Error {
	return backend.Errorf(backend.Denied, "the permission cloudwatch:GetMetricData is missing")
}
