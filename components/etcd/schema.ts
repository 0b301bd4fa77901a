export const etcdFields = {};

export const etcdMemberFields = {};
