package mqmsg

import (
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"qdesk/backend"
	"qdesk/codec/mq"
)

const (
	usrFolder = "usr"
	// typesProperty keeps, as JSON, the attribute types that MQ has no word for, such as Binary.gz.
	typesProperty = "qdesk_types"
	hexType       = "bin.hex"
)

// attributeTypes are the attribute types that stand for MQ's own.
var attributeTypes = map[string]string{
	"": backend.StringType, hexType: backend.BinaryType, "boolean": "String.boolean", "i8": backend.NumberType,
	"i1": "Number.i1", "i2": "Number.i2", "i4": "Number.i4", "r4": "Number.r4", "r8": "Number.r8",
}

// attributesOf reports too whether the attributes say all that the properties do.
func attributesOf(parts mq.Message) (attributes []backend.Attribute, complete bool) {
	var properties []mq.Property
	complete = true
	for _, header := range parts.Headers {
		if rfh2, ok := header.(mq.RFH2); ok {
			found, err := rfh2.Properties(usrFolder)
			properties, complete = append(properties, found...), complete && err == nil
		}
	}
	var types map[string]string
	properties = slices.DeleteFunc(properties, func(p mq.Property) bool {
		return p.Name == typesProperty && json.Unmarshal([]byte(p.Value), &types) == nil
	})
	for _, property := range properties {
		attribute := backend.TextAttribute(property.Name, property.Value)
		known, isKnown := attributeTypes[property.Type]
		if property.Type == hexType {
			decoded, err := hex.DecodeString(property.Value)
			if isKnown = err == nil; isKnown {
				attribute.Value = decoded
			}
		}
		complete = complete && isKnown && !property.Null
		if isKnown {
			attribute.Type = known
		}
		if named := types[property.Name]; named != "" {
			attribute.Type = named
		}
		attributes = append(attributes, attribute)
	}
	return attributes, complete && len(attributes) > 0
}

func folderOf(attributes []backend.Attribute) (string, error) {
	folder, err := mq.BuildFolder(usrFolder, propertiesOf(attributes, attributes))
	if err != nil {
		return "", backend.Errorf(backend.Invalid, "an attribute cannot be an MQ property: %w", err)
	}
	return folder, nil
}

// propertiesOf ends with the types of all the attributes, if any needs that.
func propertiesOf(attributes, all []backend.Attribute) []mq.Property {
	var properties []mq.Property
	for _, attribute := range attributes {
		properties = append(properties, propertyOf(attribute))
	}
	types := map[string]string{}
	for _, attribute := range all {
		if attributeTypes[propertyOf(attribute).Type] != attribute.Type {
			types[attribute.Name] = attribute.Type
		}
	}
	if len(types) > 0 {
		encoded, _ := json.Marshal(types) // strings always encode
		properties = append(properties, mq.Property{Name: typesProperty, Value: string(encoded)})
	}
	return properties
}

// ChangeProperties makes the headers in a message's body agree with its attributes, of which some
// were set and some removed.
func ChangeProperties(m backend.Message, set []backend.Attribute, removed []string) (backend.Message, error) {
	md, isMQ := Describe(m)
	if !isMQ {
		return m, nil
	}
	body, err := mq.ChangeProperties(md, m.Body, usrFolder, func(p mq.Property) bool {
		isSet := slices.ContainsFunc(set, func(a backend.Attribute) bool { return a.Name == p.Name })
		return isSet || slices.Contains(removed, p.Name) || p.Name == typesProperty
	}, propertiesOf(set, m.Attributes))
	if err != nil {
		return m, backend.Errorf(backend.Invalid, "its MQ properties cannot be changed").WithQuote(err)
	}
	m.Body = body
	return m, nil
}

// propertyOf picks the nearest type that an MQ application can read.
func propertyOf(attribute backend.Attribute) mq.Property {
	property := mq.Property{Name: attribute.Name, Value: string(attribute.Value)}
	_, notWhole := strconv.ParseInt(property.Value, 10, 64)
	_, notNumber := strconv.ParseFloat(property.Value, 64)
	_, suffix, _ := strings.Cut(attribute.Type, ".")
	switch base := attribute.BaseType(); {
	case base == backend.BinaryType:
		property.Type, property.Value = hexType, strings.ToUpper(hex.EncodeToString(attribute.Value))
	case suffix != "" && attributeTypes[suffix] == attribute.Type:
		property.Type = suffix
	case base == backend.NumberType && notWhole == nil:
		property.Type = "i8"
	case base == backend.NumberType && notNumber == nil:
		property.Type = "r8"
	}
	return property
}
