export const controlPlaneFields = {};
