// Keeps the shapes of a vector file in temporary files, so that the vector file is parsed only once and
// memory does not grow with it. Call these inside a trap.
#pragma once

#include "base/error.h"

#include <math.h>
#include <ogr_api.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    const char *path; // of the vector file, for messages
    FILE *index;      // has each shape's envelope and value, so that a search need not read the shapes
    FILE *geometries; // as WKB
    int64_t geometry_bytes;
    OGREnvelope extent; // of all the shapes
} ShapeStore;

#define EMPTY_BOX ((OGREnvelope){INFINITY, -INFINITY, INFINITY, -INFINITY})

OGREnvelope box_union(OGREnvelope a, OGREnvelope b);
bool boxes_overlap(OGREnvelope a, OGREnvelope b);

// Close the store after a failure too.
bool shape_store_open(ShapeStore *store, const char *path, Error *error);
void shape_store_close(const ShapeStore *store);
// Add every shape before the first visit.
bool shape_store_add(ShapeStore *store, OGRGeometryH shape, double value, Error *error);

// Takes over `shape`.
typedef bool ShapeVisitor(void *user, OGRGeometryH shape, double value);

// Visits the shapes whose envelopes overlap `box`, in the order in which they were added. That order decides
// between overlapping labels, and the spatial index of a GeoPackage would not keep it.
bool shape_store_visit(const ShapeStore *store, OGREnvelope box, ShapeVisitor *visit, void *user,
                       Error *error);
