export const pkiFields = {};
