/* The field numbers of onnx.proto. */
#pragma once

enum model_field {
    MODEL_IR_VERSION = 1,
    MODEL_PRODUCER = 2,
    MODEL_PRODUCER_VERSION = 3,
    MODEL_GRAPH = 7,
    MODEL_OPSET = 8,
    MODEL_METADATA = 14,
};

enum opset_field { OPSET_DOMAIN = 1, OPSET_VERSION = 2 };

enum graph_field {
    GRAPH_NODE = 1,
    GRAPH_NAME = 2,
    GRAPH_INITIALIZER = 5,
    GRAPH_INPUT = 11,
    GRAPH_OUTPUT = 12,
    GRAPH_VALUE_INFO = 13,
    GRAPH_SPARSE_INITIALIZER = 15,
};

enum node_field {
    NODE_INPUT = 1,
    NODE_OUTPUT = 2,
    NODE_NAME = 3,
    NODE_OP = 4,
    NODE_ATTRIBUTE = 5,
    NODE_DOMAIN = 7,
};

enum attribute_field {
    ATTRIBUTE_FIELD_NAME = 1,
    ATTRIBUTE_FIELD_FLOAT = 2,
    ATTRIBUTE_FIELD_INT = 3,
    ATTRIBUTE_FIELD_STRING = 4,
    ATTRIBUTE_FIELD_TENSOR = 5,
    ATTRIBUTE_FIELD_GRAPH = 6,
    ATTRIBUTE_FIELD_FLOATS = 7,
    ATTRIBUTE_FIELD_INTS = 8,
    ATTRIBUTE_FIELD_STRINGS = 9,
    ATTRIBUTE_FIELD_GRAPHS = 11,
    ATTRIBUTE_FIELD_TYPE = 20,
};

enum attribute_type {
    ATTRIBUTE_TYPE_FLOAT = 1,
    ATTRIBUTE_TYPE_INT = 2,
    ATTRIBUTE_TYPE_STRING = 3,
    ATTRIBUTE_TYPE_TENSOR = 4,
    ATTRIBUTE_TYPE_GRAPH = 5,
    ATTRIBUTE_TYPE_FLOATS = 6,
    ATTRIBUTE_TYPE_INTS = 7,
    ATTRIBUTE_TYPE_STRINGS = 8,
    ATTRIBUTE_TYPE_GRAPHS = 10,
};

enum tensor_field {
    TENSOR_DIMS = 1,
    TENSOR_TYPE = 2,
    TENSOR_FLOATS = 4,
    TENSOR_INT32S = 5,
    TENSOR_STRINGS = 6,
    TENSOR_INT64S = 7,
    TENSOR_NAME = 8,
    TENSOR_RAW = 9,
    TENSOR_DOUBLES = 10,
    TENSOR_UINT64S = 11,
    TENSOR_EXTERNAL = 13,
    TENSOR_LOCATION = 14,
};

enum { LOCATION_EXTERNAL = 1 };
enum sparse_field { SPARSE_VALUES = 1 };
enum entry_field { ENTRY_KEY = 1, ENTRY_VALUE = 2 };
enum value_info_field { VALUE_INFO_NAME = 1, VALUE_INFO_TYPE = 2 };
enum type_field { TYPE_TENSOR = 1 };
enum tensor_type_field { TENSOR_TYPE_ELEMENT = 1, TENSOR_TYPE_SHAPE = 2 };
enum shape_field { SHAPE_DIM = 1 };
enum dim_field { DIM_SIZE = 1, DIM_SYMBOL = 2 };
