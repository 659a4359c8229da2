package kafka

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// idText spells a topic's id as Kafka's tools do. It is empty where a broker is too old to give one.
func idText(id [16]byte) string {
	if id == [16]byte{} {
		return ""
	}
	return base64.RawURLEncoding.EncodeToString(id[:])
}

// describe goes past the library's cache, and never creates the topic.
func (c *connection) describe(ctx context.Context, topic string, withRights bool) (*kmsg.MetadataResponseTopic, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	request := kmsg.NewPtrMetadataRequest()
	request.Topics, request.IncludeTopicAuthorizedOperations = []kmsg.MetadataRequestTopic{{Topic: &topic}}, withRights
	response, err := request.RequestWith(ctx, c.client)
	if err != nil {
		return nil, err
	}
	if len(response.Topics) != 1 {
		return nil, kerr.UnknownTopicOrPartition
	}
	return &response.Topics[0], kerr.ErrorForCode(response.Topics[0].ErrorCode)
}

// committed has the partitions of a topic for which its group has an offset.
func (c *connection) committed(ctx context.Context, topic string) (map[int32]int64, error) {
	all, err := c.admin.FetchOffsets(ctx, c.settings.groupFor(topic))
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, err
	}
	offsets := map[int32]int64{}
	for partition, offset := range all[topic] {
		if offset.Err != nil {
			return nil, offset.Err
		} else if offset.At >= 0 {
			offsets[partition] = offset.At
		}
	}
	return offsets, nil
}

// listOffsets gives what it could learn even if it fails: one partition may be without a leader.
func listOffsets(ctx context.Context, list func(context.Context, ...string) (kadm.ListedOffsets, error), topic string) (map[int32]int64, error) {
	listed, err := list(ctx, topic)
	offsets := map[int32]int64{}
	for partition, offset := range listed[topic] {
		if offset.Err == nil {
			offsets[partition] = offset.Offset
		}
	}
	return offsets, cmp.Or(err, listed.Error())
}

// Depth implements adapter.Connection. It is the group's lag, up to the first open transaction.
func (c *connection) Depth(ctx context.Context, topic string) (lag int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	committed, groupErr := c.committed(ctx, topic)
	starts, startErr := listOffsets(ctx, c.admin.ListStartOffsets, topic)
	ends, endErr := listOffsets(ctx, c.admin.ListCommittedOffsets, topic)
	if err := cmp.Or(startErr, endErr, groupErr); err != nil {
		return 0, c.explain(topic, err)
	}
	for partition, end := range ends {
		lag += max(end-max(starts[partition], committed[partition]), 0)
	}
	return lag, nil
}
