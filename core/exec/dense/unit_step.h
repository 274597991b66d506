#pragma once

#include "core/tensor/tensor.h"

namespace eindb::dense {

/// The smallest region without steps that contains `region`.
Region without_steps(Region region);

/// A tensor whose neighbours share their work, so that it computes only regions without steps.
class UnitStepTensor : public DenseTensor {
public:
    Array read(const Region& region) const final;

protected:
    using DenseTensor::DenseTensor;

    /// As `read`, where every step is 1.
    virtual Array compute(const Region& region) const = 0;
};

}  // namespace eindb::dense
