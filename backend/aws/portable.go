package aws

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"qdesk/backend"
)

// place takes an object's own partition, region and account out of text. Any other stays, since it is a choice.
type place struct{ *strings.Replacer }

func placeOf(address string) place {
	own, _ := arn.Parse(address) // what is no ARN has no parts
	pairs := []string{"amazonaws.com.cn", "amazonaws.com"}
	if own.Region != "" && own.AccountID != "" {
		pairs = append(pairs, "arn:"+own.Partition+":", "arn:{partition}:", own.Region, "{region}",
			own.AccountID, "{account}")
	}
	return place{strings.NewReplacer(pairs...)}
}

// generatedID matches the id of a KMS key or of a CloudFormation stack, alone or at the end of its ARN.
var generatedID = regexp.MustCompile(
	`(^|:key/|:stack/[^/]+/)([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|mrk-[0-9a-f]{32})$`)

// portable returns a detail in the one form that all its spellings have.
func (p place) portable(detail backend.Field) backend.Value {
	encoded, _ := detail.Value.MarshalJSON()
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	var tree any
	if decoder.Decode(&tree) != nil || tree == "" {
		return backend.Value{}
	}
	return backend.Document([]byte(treeText(p.portableTree(detail.Name, "", tree))))
}

// portableTree rewrites the part of a setting that is under key.
func (p place) portableTree(setting, key string, tree any) any {
	isAccessPolicy := setting == "policy"
	switch node := tree.(type) {
	case map[string]any:
		if isAccessPolicy { // these labels have no effect, and most are generated
			delete(node, "Id")
			delete(node, "Sid")
		}
		for name, child := range node {
			node[name] = p.portableTree(setting, name, child)
		}
	case []any:
		for i, child := range node {
			node[i] = p.portableTree(setting, key, child)
		}
		if key != "numeric" { // a filter's range is the one list that is no set
			slices.SortFunc(node, func(a, b any) int { return strings.Compare(treeText(a), treeText(b)) })
		}
		if isAccessPolicy && len(node) == 1 {
			return node[0]
		}
	case string:
		switch {
		case setting == "redrive_policy" && key == "maxReceiveCount":
			if count, err := strconv.Atoi(node); err == nil {
				return count
			}
		case isAccessPolicy && (key == "Action" || key == "NotAction"):
			return strings.ToLower(node)
		case setting == "kms_master_key_id" || strings.HasPrefix(node, "arn:"):
			node = generatedID.ReplaceAllString(node, "$1{id}")
		}
		return p.Replace(node)
	}
	return tree
}

// treeText has the keys of each object in order.
func treeText(tree any) string {
	encoded, _ := backend.MarshalJSON(tree) // it was decoded from JSON
	return string(encoded)
}
